#include "toolchain/cuda_layout.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "toolchain/host_cpu.h"
#include "toolchain/paths.h"

typedef struct cuda_target {
    const char *name;    /* NVIDIA's folder under targets/ */
    const char *triplet; /* Debian's folder under lib/ */
    const char *processor;
} cuda_target;

static const cuda_target targets[] = {
    {"x86_64-linux", "x86_64-linux-gnu", "x86_64"},
    {"sbsa-linux", "aarch64-linux-gnu", "aarch64"},
    {"aarch64-linux", "aarch64-linux-gnu", "aarch64"}, /* Tegra */
};

/* Folders relative to the install's root. <target> and <triplet> come from the table above, and
 * <root> is the root's own name. */
typedef struct cuda_layout {
    const char *libraries;
    const char *includes[4];
} cuda_layout;

/* A folder of libraries belongs to the first row that its path ends with. */
static const cuda_layout layouts[] = {
    /* NVIDIA's installers, conda from CUDA 12, and the HPC SDK, which keeps cuRAND apart */
    {"targets/<target>/lib",
     {"targets/<target>/include", "targets/<target>/include/cccl",
      "../../math_libs/<root>/include"}},
    /* cu11 and cu12 wheels, under site-packages/nvidia */
    {"cuda_nvrtc/lib",
     {"cuda_runtime/include", "cuda_nvcc/include", "cuda_cccl/include", "curand/include"}},
    /* Debian and Ubuntu, under /usr */
    {"lib/<triplet>", {"include", "include/cccl"}},
    /* the run-file installer's older form, Spack, environment modules */
    {"lib64", {"include", "include/cccl", "../../math_libs/<root>/include"}},
    /* cu13 wheels, conda's cudatoolkit, Nix */
    {"lib", {"include", "include/cccl"}},
};

/* One header of each component. A folder with none of them is no CUDA folder. */
#define RUNTIME_MARKER "cuda_runtime_api.h"
#define CCCL_MARKER "cub/version.cuh"
static const char *const markers[] = {RUNTIME_MARKER, CCCL_MARKER, "cuda/std/version",
                                      "crt/host_defines.h", "curand_kernel.h"};

/* A folder of libraries, understood. `layout` is NULL if it stands alone. */
typedef struct location {
    const char *library_dir;
    jt_path root;
    const cuda_layout *layout;
    const cuda_target *target;
} location;

static bool is_searched(const jt_cuda_scan *scan, const cuda_target *target)
{
    return scan->any_processor || strcmp(target->processor, JT_PROCESSOR) == 0;
}

static const char *expand(jt_path *out, const char *root, const char *pattern,
                          const cuda_target *target)
{
    const char *open = strchr(pattern, '<');
    if (!open)
        return jt_path_set(out, "%s/%s", root, pattern);
    const char *value = jt_after(open, "<target>")    ? target->name
                        : jt_after(open, "<triplet>") ? target->triplet
                                                      : jt_path_name(root);
    return jt_path_set(out, "%s/%.*s%s%s", root, (int)(open - pattern), pattern, value,
                       strchr(open, '>') + 1);
}

static void locate(const char *library_dir, location *out)
{
    out->library_dir = library_dir;
    for (size_t i = 0; i < JT_COUNT(layouts); i++) {
        for (size_t j = 0; j < JT_COUNT(targets); j++) {
            jt_path tail;
            if (!jt_ends_with(library_dir, expand(&tail, "", layouts[i].libraries, &targets[j])))
                continue;
            int length = (int)(strlen(library_dir) - strlen(tail.text));
            jt_path_set(&out->root, "%.*s", length ? length : 1, library_dir);
            out->layout = &layouts[i];
            out->target = &targets[j];
            return;
        }
    }
    jt_path_set(&out->root, "%s", library_dir);
    out->layout = NULL;
    out->target = NULL;
}

/* Reads "12", "11.2" or "12.6.85" after `prefix`. Gives the number of parts, or 0. */
static int name_version(const char *name, const char *prefix, int *version)
{
    const char *digits = jt_after(name, prefix);
    if (!digits || digits[strspn(digits, "0123456789.")])
        return 0;
    int major = 0, minor = 0, patch = 0;
    int parts = sscanf(digits, "%3d.%2d.%6d", &major, &minor, &patch);
    if (parts < 1)
        return 0;
    *version = 1000 * major + 10 * minor;
    return parts;
}

/* 0 if the folder has no runtime headers. */
static int header_version(const char *include_dir)
{
    static const char definition[] = "#define CUDART_VERSION";
    char head[12 << 10]; /* it follows the licence, some 6 kB in */
    jt_path path;
    jt_file_head(jt_path_set(&path, "%s/" RUNTIME_MARKER, include_dir), head, sizeof head);
    const char *line = strstr(head, definition);
    int version = 0;
    return line && sscanf(line + strlen(definition), "%6d", &version) == 1 ? version : 0;
}

static bool holds(const char *dir, const char *file)
{
    jt_path path;
    return jt_is_file(jt_path_set(&path, "%s/%s", dir, file));
}

static bool holds_cuda_headers(const char *dir)
{
    if (!jt_is_dir(dir))
        return false;
    for (size_t i = 0; i < JT_COUNT(markers); i++)
        if (holds(dir, markers[i]))
            return true;
    return false;
}

static void find_headers(const location *where, jt_cuda_toolkit *toolkit)
{
    bool runtime = false, cccl = false;
    const cuda_layout *layout = where->layout;
    for (size_t i = 0; layout && i < JT_COUNT(layout->includes) && layout->includes[i]; i++) {
        jt_path written, dir;
        expand(&written, where->root.text, layout->includes[i], where->target);
        if (!holds_cuda_headers(written.text) || !jt_path_resolve(&dir, written.text))
            continue;
        int version = header_version(dir.text);
        if (version && version / 1000 != toolkit->version / 1000) {
            /* The other components carry no CUDA version, and came with these. */
            jt_strings_free(&toolkit->include_dirs);
            toolkit->foreign_headers = version;
            return;
        }
        runtime |= holds(dir.text, RUNTIME_MARKER);
        cccl |= holds(dir.text, CCCL_MARKER);
        jt_strings_add_once(&toolkit->include_dirs, dir.text);
    }
    if (runtime)
        toolkit->headers = cccl ? JT_CUDA_HEADERS_FULL : JT_CUDA_HEADERS_RUNTIME;
}

/* Gives the name of NVRTC's builtins among `names`, or NULL. From 11.2 a soname stands for all
 * later releases of that major version, and then only the builtins' name tells which one it is. */
static const char *find_builtins(const char *dir, const jt_strings *names, bool exact, int *version)
{
    const char *best = NULL;
    for (size_t i = 0; i < names->count; i++) {
        int own = 0;
        if (name_version(names->items[i], "libnvrtc-builtins.so.", &own) < 2)
            continue;
        bool fits = own == *version || (!exact && own > *version && own / 1000 == *version / 1000);
        if (fits && holds(dir, names->items[i])) {
            best = names->items[i];
            *version = own;
        }
    }
    return best;
}

static void free_toolkit(jt_cuda_toolkit *toolkit)
{
    free(toolkit->root);
    free(toolkit->nvrtc);
    free(toolkit->builtins);
    jt_strings_free(&toolkit->include_dirs);
    jt_error_free(toolkit->defect);
}

/* Links and copies make one install appear several times. */
static jt_cuda_toolkit *find_twin(const jt_cuda_toolkits *found, const char *nvrtc,
                                  const char *root, int version)
{
    for (size_t i = 0; i < found->count; i++) {
        jt_cuda_toolkit *other = &found->items[i];
        if (strcmp(other->nvrtc, nvrtc) == 0 ||
            (other->version == version && strcmp(other->root, root) == 0))
            return other;
    }
    return NULL;
}

static int completeness(const jt_cuda_toolkit *toolkit)
{
    return (toolkit->builtins ? JT_CUDA_HEADERS_FULL + 1 : 0) + (int)toolkit->headers;
}

/* Takes over `toolkit`. Of two views of one install, the fuller keeps the earlier's place. */
static void keep(jt_cuda_scan *scan, jt_cuda_toolkit *toolkit, jt_cuda_toolkit *twin)
{
    jt_cuda_toolkits *found = scan->found;
    if (twin) {
        if (completeness(toolkit) > completeness(twin)) {
            jt_cuda_toolkit poorer = *twin;
            *twin = *toolkit;
            twin->place = poorer.place;
            *toolkit = poorer;
        }
        free_toolkit(toolkit);
        return;
    }
    jt_cuda_toolkit *items = realloc(found->items, (found->count + 1) * sizeof *items);
    if (!items) {
        scan->failed = true;
        free_toolkit(toolkit);
        return;
    }
    found->items = items;
    items[found->count++] = *toolkit;
}

static void read_install(jt_cuda_scan *scan, const location *where, const jt_strings *names,
                         const char *name)
{
    static const char prefix[] = "libnvrtc.so.";
    int version = 0;
    int parts = name_version(name, prefix, &version);
    jt_path listed, nvrtc;
    if (!parts ||
        !jt_path_resolve(&nvrtc, jt_path_set(&listed, "%s/%s", where->library_dir, name)) ||
        !jt_is_file(nvrtc.text) || strstr(nvrtc.text, "/stubs/libnvrtc"))
        return;
    if (parts < 3)
        parts = name_version(jt_path_name(nvrtc.text), prefix, &version);
    bool exact = parts == 3 || version < JT_CUDA_OLDEST;
    const char *builtins = find_builtins(where->library_dir, names, exact, &version);

    jt_cuda_toolkit *twin = find_twin(scan->found, nvrtc.text, where->root.text, version);
    if (twin && twin->builtins && twin->headers == JT_CUDA_HEADERS_FULL)
        return;
    jt_cuda_toolkit toolkit = {
        .root = strdup(where->root.text),
        .found_by = scan->found_by,
        .version = version,
        .nvrtc = strdup(nvrtc.text),
        .builtins = builtins ? jt_format("%s/%s", where->library_dir, builtins) : NULL,
        .place = scan->place,
    };
    find_headers(where, &toolkit);
    if (toolkit.root && toolkit.nvrtc && (toolkit.builtins || !builtins) &&
        !toolkit.include_dirs.failed) {
        keep(scan, &toolkit, twin);
    } else {
        scan->failed = true;
        free_toolkit(&toolkit);
    }
}

static bool first_visit(jt_strings *visited, const char *path)
{
    if (jt_strings_has(visited, path))
        return false;
    jt_strings_add(visited, path);
    return true;
}

static void read_library_dir(jt_cuda_scan *scan, const char *dir)
{
    if (!first_visit(&scan->library_dirs, dir))
        return;
    location where;
    locate(dir, &where);
    jt_strings names = {0};
    jt_dir_matches(dir, "libnvrtc", &names);
    for (size_t i = 0; i < names.count; i++)
        read_install(scan, &where, &names, names.items[i]);
    scan->failed |= names.failed;
    jt_strings_free(&names);
}

void jt_cuda_scan_root(jt_cuda_scan *scan, const char *root)
{
    jt_path real_root;
    if (!jt_path_resolve(&real_root, root) || !first_visit(&scan->roots, real_root.text))
        return;
    for (size_t i = 0; i < JT_COUNT(layouts); i++) {
        for (size_t j = 0; j < JT_COUNT(targets); j++) {
            jt_path written, real;
            expand(&written, real_root.text, layouts[i].libraries, &targets[j]);
            if (!is_searched(scan, &targets[j]) || !jt_path_resolve(&real, written.text))
                continue;
            /* A link may lead to the install's true home, or be part of a root made of links. */
            read_library_dir(scan, real.text);
            read_library_dir(scan, written.text);
        }
    }
}

void jt_cuda_scan_library_dir(jt_cuda_scan *scan, const char *dir)
{
    jt_path real;
    if (!jt_path_resolve(&real, dir))
        return;
    location where;
    locate(real.text, &where);
    if (where.layout)
        jt_cuda_scan_root(scan, where.root.text); /* conda's lib has its headers under targets/ */
    else
        read_library_dir(scan, real.text);
}

bool jt_cuda_scan_finish(jt_cuda_scan *scan)
{
    bool complete = !scan->failed && !scan->roots.failed && !scan->library_dirs.failed;
    jt_strings_free(&scan->roots);
    jt_strings_free(&scan->library_dirs);
    return complete;
}

const char *jt_cuda_headers_name(jt_cuda_headers headers)
{
    static const char *const names[] = {
        [JT_CUDA_HEADERS_NONE] = "no runtime headers",
        [JT_CUDA_HEADERS_RUNTIME] = "runtime headers but no CCCL",
        [JT_CUDA_HEADERS_FULL] = "runtime and CCCL headers",
    };
    return names[headers];
}

void jt_cuda_toolkits_free(jt_cuda_toolkits *toolkits)
{
    for (size_t i = 0; i < toolkits->count; i++)
        free_toolkit(&toolkits->items[i]);
    free(toolkits->items);
    free(toolkits->only);
    *toolkits = (jt_cuda_toolkits){0};
}

void jt_cuda_toolkit_identity(const jt_cuda_toolkit *toolkit, jt_text *out)
{
    jt_text_format(out, "nvrtc %d %s ", toolkit->version, toolkit->nvrtc);
    jt_file_stamp(toolkit->nvrtc, out);
    jt_text_add(out, " builtins ");
    jt_file_stamp(toolkit->builtins ? toolkit->builtins : "", out);
    for (size_t i = 0; i < toolkit->include_dirs.count; i++) {
        const char *dir = toolkit->include_dirs.items[i];
        jt_text_format(out, "\n%s", dir);
        for (size_t j = 0; j < JT_COUNT(markers); j++) {
            jt_path marker;
            jt_text_add(out, " ");
            jt_file_stamp(jt_path_set(&marker, "%s/%s", dir, markers[j]), out);
        }
    }
    jt_text_add(out, "\n");
}
