/* What the system shows of NVIDIA's hardware and driver, without loading anything.
 * `system_root` is put before /dev, /proc, /sys and /usr; NULL means this machine. */
#ifndef JT_TOOLCHAIN_NVIDIA_DRIVER_H
#define JT_TOOLCHAIN_NVIDIA_DRIVER_H

#include "base/text.h"

/* Whether the machine has an NVIDIA GPU, usable or not. */
bool jt_nvidia_gpu_present(const char *system_root);
/* Whether its device files exist, but this user may not open them. */
bool jt_nvidia_access_denied(const char *system_root);
/* Copies of libcuda.so.1 in the places that the loader may not know: WSL2, NixOS, Jetson. */
void jt_nvidia_driver_candidates(const char *system_root, jt_strings *paths);

#endif
