#include "toolchain/nvidia_driver.h"

#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "toolchain/paths.h"

#define WSL_LIBRARIES "/usr/lib/wsl/lib"

static const char *const tegra_devices[] = {"/dev/nvhost-ctrl-gpu", "/dev/nvgpu/igpu0/ctrl"};

static bool exists(const char *system_root, const char *absolute)
{
    jt_path path;
    return access(jt_path_under(&path, system_root, absolute), F_OK) == 0;
}

static bool is_forbidden(const char *system_root, const char *absolute)
{
    jt_path path;
    jt_path_under(&path, system_root, absolute);
    return faccessat(AT_FDCWD, path.text, R_OK | W_OK, AT_EACCESS) != 0 && errno == EACCES;
}

typedef struct device_files {
    int count;
    int forbidden;
} device_files;

/* One for each GPU. /dev/nvidiactl is not among them: it comes with the driver, GPU or none. */
static device_files count_device_files(const char *system_root)
{
    device_files files = {0};
    jt_path path;
    jt_strings names = {0};
    jt_dir_matches(jt_path_under(&path, system_root, "/dev"), "nvidia", &names);
    for (size_t i = 0; i < names.count; i++) {
        if (!jt_is_number(names.items[i] + strlen("nvidia")))
            continue;
        files.count++;
        files.forbidden += is_forbidden(system_root, jt_path_set(&path, "/dev/%s", names.items[i]));
    }
    jt_strings_free(&names);
    for (size_t i = 0; i < JT_COUNT(tegra_devices); i++) {
        if (!exists(system_root, tegra_devices[i]))
            continue;
        files.count++;
        files.forbidden += is_forbidden(system_root, tegra_devices[i]);
    }
    return files;
}

/* A machine's own /dev is a devtmpfs. Containers and sandboxes of every make mount another. */
static bool has_private_dev(const char *system_root)
{
    jt_path path;
    FILE *mounts = setmntent(jt_path_under(&path, system_root, "/proc/self/mounts"), "re");
    if (!mounts)
        return false;
    bool is_private = false;
    char line[1024];
    for (struct mntent entry; getmntent_r(mounts, &entry, line, sizeof line);)
        if (strcmp(entry.mnt_dir, "/dev") == 0)
            is_private = strcmp(entry.mnt_type, "devtmpfs") != 0;
    endmntent(mounts);
    return is_private;
}

static bool in_container(const char *system_root)
{
    return exists(system_root, "/.dockerenv") || exists(system_root, "/run/.containerenv") ||
           has_private_dev(system_root);
}

static bool is_nvidia_display(const char *devices, const char *name)
{
    jt_path path, driver;
    char value[16];
    jt_file_head(jt_path_set(&path, "%s/%s/vendor", devices, name), value, sizeof value);
    if (!jt_after(value, "0x10de"))
        return false;
    jt_file_head(jt_path_set(&path, "%s/%s/class", devices, name), value, sizeof value);
    if (!jt_after(value, "0x03"))
        return false;
    /* A card that is set aside for a virtual machine is not this machine's. */
    jt_path_resolve(&driver, jt_path_set(&path, "%s/%s/driver", devices, name));
    return strcmp(jt_path_name(driver.text), "vfio-pci") != 0;
}

static bool on_pci_bus(const char *system_root)
{
    jt_path devices;
    jt_strings names = {0};
    jt_dir_list(jt_path_under(&devices, system_root, "/sys/bus/pci/devices"), &names);
    bool found = false;
    for (size_t i = 0; !found && i < names.count; i++)
        found = is_nvidia_display(devices.text, names.items[i]);
    jt_strings_free(&names);
    return found;
}

static bool known_to_kernel_module(const char *system_root)
{
    jt_path gpus;
    jt_strings names = {0};
    jt_dir_list(jt_path_under(&gpus, system_root, "/proc/driver/nvidia/gpus"), &names);
    bool found = names.count > 0;
    jt_strings_free(&names);
    return found;
}

bool jt_nvidia_gpu_present(const char *system_root)
{
    if (count_device_files(system_root).count)
        return true;
    /* WSL2 has /dev/dxg for any vendor's GPU; these files come with NVIDIA's Windows driver. */
    if (exists(system_root, "/dev/dxg") && (exists(system_root, WSL_LIBRARIES "/libcuda.so.1") ||
                                            exists(system_root, WSL_LIBRARIES "/nvidia-smi")))
        return true;
    /* The remaining signs show in a container whether or not it was given the GPU. */
    if (in_container(system_root))
        return false;
    return exists(system_root, "/etc/nv_tegra_release") || known_to_kernel_module(system_root) ||
           on_pci_bus(system_root);
}

bool jt_nvidia_access_denied(const char *system_root)
{
    device_files files = count_device_files(system_root);
    return files.count &&
           (files.forbidden == files.count || is_forbidden(system_root, "/dev/nvidiactl") ||
            is_forbidden(system_root, "/dev/nvmap"));
}

void jt_nvidia_driver_candidates(const char *system_root, jt_strings *paths)
{
    static const char *const dirs[] = {
        WSL_LIBRARIES,
        "/run/opengl-driver/lib",            /* NixOS */
        "/usr/lib/aarch64-linux-gnu/nvidia", /* Jetson */
        "/usr/lib/aarch64-linux-gnu/tegra",  /* older Jetson releases */
        "/usr/local/nvidia/lib64",           /* Kubernetes device plug-ins */
    };
    for (size_t i = 0; i < JT_COUNT(dirs); i++) {
        jt_path path;
        char first[2];
        jt_path_set(&path, "%s%s/libcuda.so.1", system_root ? system_root : "", dirs[i]);
        /* Jetson's container images hold empty placeholders. */
        if (*jt_file_head(path.text, first, sizeof first))
            jt_strings_add_once(paths, path.text);
    }
}
