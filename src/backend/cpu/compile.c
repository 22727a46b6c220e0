/* One run of the host compiler in a temporary folder, from a unit to a shared object. */
#include <elf.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jitney/cpu_abi.h>

#include "backend/cpu/command.h"
#include "backend/demangle.h"
#include "backend/embedded.h"
#include "base/file.h"
#include "base/process.h"

enum {
    LARGEST_OUTPUT = 1 << 30
};

/* Exporting a variable's address stops the compiler from treating it as a constant. */
static void write_exports(const jt_names *names, jt_text *out)
{
    jt_text_add(out, "#line 1 \"<the kernel's name>\"\n#pragma GCC visibility push(default)\n");
    for (size_t i = 0; i < jt_names_count(names); i++) {
        const char *name = jt_names_at(names, i);
        if (i < names->kernels.count)
            jt_text_format(
                out,
                "extern \"C\" void __jt_entry_%zu(jt_cpu_worker *__w, unsigned long __a, "
                "unsigned long __b) { __jt_enter<(&%s)>(__w, __a, __b); }\n",
                i, name);
        else
            jt_text_format(out, "const volatile void *__jt_variable_%zu = &%s;\n", i, name);
        jt_text_format(out, "char *__jt_described_%zu = ", i);
        jt_unit_write_probe(names, i, out);
        jt_text_add(out, ";\n");
    }
    jt_text_add(out, "#pragma GCC visibility pop\n");
}

static jt_status write_main(const jt_unit *unit, const jt_names *names, const char *folder,
                            jt_error **err)
{
    /* The compiler quotes lines from the file that a message names, so unnamed text gets one. */
    if (!unit->path && !jt_unit_has_header(unit, JT_UNNAMED_SOURCE))
        JT_TRY(jt_workspace_write(folder, JT_WORKSPACE_USER, JT_UNNAMED_SOURCE, unit->text, err));
    jt_text copy = {0}, text = {0};
    jt_text_format(&copy, "%s/" JT_WORKSPACE_USER "/" JT_UNNAMED_SOURCE, folder);
    jt_unit_write(unit, unit->path ? unit->path : jt_text_string(&copy), &text);
    write_exports(names, &text);
    jt_status status = copy.failed || text.failed
                           ? jt_no_memory(err)
                           : jt_workspace_write(folder, ".", JT_CPU_MAIN, text.data, err);
    jt_text_free(&copy);
    jt_text_free(&text);
    return status;
}

static jt_status write_sources(const jt_unit *unit, const jt_names *names, const char *folder,
                               jt_error **err)
{
    for (const jt_embedded_file *file = jt_embedded_files; file->path; file++) {
        const char *name = jt_embedded_name(file->path, "cpu/");
        if (name)
            JT_TRY(jt_workspace_write(folder, JT_WORKSPACE_OWN, name, file->text, err));
    }
    return write_main(unit, names, folder, err);
}

static jt_status explain(const jt_cpu *cpu, const jt_unit *unit, int exit_code, const char *log,
                         jt_error **err)
{
    static const char *const broken_signs[] = {"cannot execute", "cannot find crt",
                                               "cannot find -l", "cannot find 'ld'",
                                               "'-std=gnu++17'"};
    bool broken = !*log;
    for (size_t i = 0; i < JT_COUNT(broken_signs); i++)
        broken |= strstr(log, broken_signs[i]) != NULL;
    if (broken)
        return jt_fail(err, JT_CAUSE_HOST_COMPILER_UNSUPPORTED,
                       "%s cannot build a C++17 library (exit status %d)\n%s" JT_FIX
                       "install g++ 8 or later, or set CXX to a compiler that works",
                       cpu->compiler.label, exit_code, log);
    if (strstr(log, "No space left on device"))
        return jt_fail(err, JT_CAUSE_FILE_ACCESS,
                       "the compiler ran out of disk space\n%s" JT_FIX
                       "set TMPDIR to a folder that has room",
                       log);
    return jt_unit_rejected(unit, "the CPU", log, err);
}

static int read_result(const char *folder, const char *name, jt_text *out)
{
    char *path = jt_format("%s/%s", folder, name);
    int problem = path ? jt_file_read(path, LARGEST_OUTPUT, out) : ENOMEM;
    free(path);
    return problem;
}

static jt_status run_compiler(const jt_cpu *cpu, const jt_unit *unit, const char *folder,
                              bool listing, jt_text *code, jt_error **err)
{
    jt_strings argv = {0}, settings = {0};
    jt_cpu_command(cpu, unit, folder, listing, &argv);
    jt_strings_add_all(&settings, &cpu->host.settings);
    jt_strings_adopt(&settings, jt_format("TMPDIR=%s", folder));
    jt_text log = {0};
    int exit_code = 0;
    int problem = jt_process_run(&argv, &settings, &log, &exit_code);
    jt_strings_free(&argv);
    jt_strings_free(&settings);
    jt_workspace_tidy_log(folder, &log);

    jt_status status = JT_OK;
    if (problem == ENOMEM)
        status = jt_no_memory(err);
    else if (problem)
        status =
            jt_fail(err, JT_CAUSE_HOST_COMPILER_MISSING,
                    "cannot run %s: %s" JT_FIX "install g++, or set CXX to a compiler that works",
                    cpu->compiler.label, strerror(problem));
    else if (exit_code > 0 || read_result(folder, JT_CPU_OUTPUT, code) != 0)
        status = code->failed ? jt_no_memory(err)
                              : explain(cpu, unit, exit_code, jt_text_string(&log), err);
    else if (log.size)
        jt_log(&cpu->settings->logger, "the compiler warns:\n%s", log.data);
    jt_text_free(&log);
    return status;
}

static bool is_users_variable(const jt_elf_symbol *symbol)
{
    static const char *const prefixes[] = {"completed.", "__dso_handle", "__TMC_END__",
                                           "DW.ref.",    "_ZN2jt",       "_ZZN2jt",
                                           "_ZStL",      "__do_",        "__odr_asan"};
    if (symbol->type != STT_OBJECT || !symbol->size || strstr(symbol->name, "__jt_") ||
        !(strcmp(symbol->section, ".data") == 0 || strcmp(symbol->section, ".bss") == 0))
        return false;
    for (size_t i = 0; i < JT_COUNT(prefixes); i++)
        if (jt_after(symbol->name, prefixes[i]))
            return false;
    return true;
}

static void list_kernels(const jt_elf *elf, jt_object *out)
{
    for (size_t i = 0; i < elf->symbol_count; i++) {
        jt_elf_symbol symbol = jt_elf_symbol_at(elf, i);
        if (symbol.type == STT_FUNC && symbol.section_alignment == JT_CPU_KERNEL_MARK)
            jt_strings_add(&out->symbols, symbol.name);
    }
}

static bool is_named(const char *symbol, const char *name)
{
    jt_text plain = {0};
    bool same = jt_demangle_name(symbol, &plain) && strcmp(jt_text_string(&plain), name) == 0;
    jt_text_free(&plain);
    return same;
}

/* "" where there is none. */
static const char *find_object(const jt_elf *elf, const char *prefix, const char *plain_name)
{
    for (size_t i = 0; i < elf->symbol_count; i++) {
        jt_elf_symbol symbol = jt_elf_symbol_at(elf, i);
        if (symbol.type == STT_OBJECT &&
            (prefix ? jt_after(symbol.name, prefix) != NULL : is_named(symbol.name, plain_name)))
            return symbol.name;
    }
    return "";
}

static void read_symbols(const jt_elf *elf, const jt_names *names, jt_object *out)
{
    for (size_t i = 0; i < jt_names_count(names); i++) {
        if (i < names->kernels.count)
            jt_strings_adopt(&out->symbols, jt_format("__jt_entry_%zu", i));
        else
            jt_strings_add(&out->symbols, find_object(elf, NULL, jt_names_at(names, i)));
        char probe[64];
        snprintf(probe, sizeof probe, "_Z10__jt_probeILi%zuE", i);
        jt_strings_add(&out->descriptions, find_object(elf, probe, NULL));
    }
    for (size_t i = 0; i < elf->symbol_count; i++) {
        jt_elf_symbol symbol = jt_elf_symbol_at(elf, i);
        if (is_users_variable(&symbol))
            jt_object_add_global(out, elf, &symbol);
    }
}

static jt_status collect(const jt_names *names, const char *folder, jt_object *out, jt_error **err)
{
    jt_text rule = {0};
    int problem = read_result(folder, JT_CPU_DEPENDENCIES, &rule);
    jt_cpu_read_dependencies(jt_text_string(&rule), folder, &out->dependencies);
    jt_text_free(&rule);
    if (problem == ENOMEM)
        return jt_no_memory(err);

    jt_elf elf;
    if (problem || !jt_elf_open(out->code.data, out->code.size, &elf))
        return jt_fail(err, JT_CAUSE_COMPILE_FAILED,
                       "the compiler's output is not a library with symbols" JT_FIX
                       "remove options that strip it or ask for other output");
    if (jt_names_count(names))
        read_symbols(&elf, names, out);
    else
        list_kernels(&elf, out);
    return JT_OK;
}

jt_status jt_cpu_compile(const jt_cpu *cpu, const jt_unit *unit, const jt_names *names,
                         jt_object *out, jt_error **err)
{
    char *folder;
    JT_TRY(jt_workspace_create(unit, &folder, err));
    jt_status status = write_sources(unit, names, folder, err);
    if (status == JT_OK)
        status = run_compiler(cpu, unit, folder, jt_names_count(names) == 0, &out->code, err);
    if (status == JT_OK)
        status = collect(names, folder, out, err);
    jt_workspace_remove(folder);
    return status;
}
