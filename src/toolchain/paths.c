#include "toolchain/paths.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/file.h"

const char *jt_path_set(jt_path *path, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int length = vsnprintf(path->text, sizeof path->text, format, args);
    va_end(args);
    if (length < 0 || (size_t)length >= sizeof path->text)
        path->text[0] = '\0';
    return path->text;
}

const char *jt_path_under(jt_path *path, const char *system_root, const char *absolute)
{
    return jt_path_set(path, "%s%s", system_root ? system_root : "", absolute);
}

bool jt_path_resolve(jt_path *path, const char *source)
{
    /* Most guesses are wrong, and realpath spends a system call on every name to learn that. */
    if (access(source, F_OK) == 0 && realpath(source, path->text))
        return true;
    path->text[0] = '\0';
    return false;
}

const char *jt_path_up(jt_path *path, int levels)
{
    for (char *slash; levels > 0 && (slash = strrchr(path->text, '/')); levels--)
        slash[slash == path->text ? 1 : 0] = '\0';
    return path->text;
}

const char *jt_path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static int highest_first(const void *left, const void *right)
{
    return strverscmp(*(char *const *)right, *(char *const *)left);
}

void jt_dir_matches(const char *dir, const char *prefix, jt_strings *names)
{
    DIR *stream = opendir(dir);
    if (!stream)
        return;
    size_t first = names->count;
    for (const struct dirent *entry; (entry = readdir(stream));)
        if (entry->d_name[0] != '.' && jt_after(entry->d_name, prefix))
            jt_strings_add(names, entry->d_name);
    closedir(stream);
    if (names->count > first)
        qsort(names->items + first, names->count - first, sizeof *names->items, highest_first);
}

bool jt_is_number(const char *text)
{
    return *text && !text[strspn(text, "0123456789")];
}

const char *jt_file_head(const char *path, char *buffer, size_t size)
{
    size_t filled = 0;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd >= 0) {
        for (ssize_t got; (got = read(fd, buffer + filled, size - 1 - filled)) > 0;)
            filled += (size_t)got;
        close(fd);
    }
    buffer[filled] = '\0';
    return buffer;
}

void jt_env_dirs(const char *name, jt_strings *dirs)
{
    for (const char *entry = jt_env(name); entry && *entry;) {
        size_t length = strcspn(entry, ":");
        jt_path dir;
        if (*entry == '/' && length < sizeof dir.text) {
            size_t kept = length;
            while (kept > 1 && entry[kept - 1] == '/')
                kept--;
            jt_strings_add_once(dirs, jt_path_set(&dir, "%.*s", (int)kept, entry));
        }
        entry += length + (entry[length] == ':');
    }
}

bool jt_is_program(const char *path)
{
    return access(path, X_OK) == 0 && jt_is_file(path);
}

bool jt_program_find(const jt_strings *dirs, const char *name, jt_path *out)
{
    for (size_t i = 0; i < dirs->count; i++)
        if (jt_is_program(jt_path_set(out, "%s/%s", dirs->items[i], name)))
            return true;
    return false;
}
