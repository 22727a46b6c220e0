#include "kernel/includes.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "support/check.h"
#include "support/scratch.h"

static jt_strings user_dirs, system_dirs;

static jt_include_query query_for(const char *text)
{
    return (jt_include_query){.text = text,
                              .folder = scratch_path("my kernels/donn\xc3\xa9s"),
                              .include_dirs = &user_dirs,
                              .system_dirs = &system_dirs};
}

static jt_includes scan(jt_include_query query)
{
    jt_includes includes;
    CHECK_OK(jt_includes_scan(&query, &includes, &err));
    return includes;
}

static bool same_key(jt_includes left, jt_includes right)
{
    return jt_digest_equal(&left.contents, &right.contents);
}

/* Whether the key changes when `file` is made, or gets a new last line. */
static bool depends_on(jt_include_query query, const char *file)
{
    jt_includes before = scan(query);
    FILE *stream = fopen(scratch_path(file), "a");
    if (stream)
        CHECK(fputs("\nint more;", stream) >= 0 && fclose(stream) == 0);
    else
        scratch_write(file, "");
    jt_includes after = scan(query);
    if (!before.complete || !after.complete)
        FAIL("incomplete: %s", query.text);
    CHECK(same_key(before, after) == jt_digest_equal(&before.stamps, &after.stamps));
    return !same_key(before, after);
}

static void test_spellings_of_a_directive(void)
{
    static const char *const sources[] = {
        "#include \"a.h\"",
        "#include<a.h>\n",
        "\xef\xbb\xbf#include <a.h>\r\n",
        " \t/* x\n */ # /* y\n */ include /**/ \"a.h\" // z",
        "#inc\\\nlude \\\r\n<a.\\\nh>",
        "%:include <a.h>",
        "#include_next <a.h>",
        "#import \"a.h\"",
        "#include <.//a.h>",
        "#include \"../user/a.h\"",
        "#if 0\ndon't\n#include <a.h>\n#endif",
        "#if defined(__has_include) && __has_include ( <a.h> )\n#endif",
        "#ifdef __has_include\n#if __has_include_next(\"a.h\")\n#endif\n#endif",
        "#define HAS_A __has_include(\"a.h\")",
        "#ifndef __has_include\n#define __has_include(x) 0\n#endif\n#include <a.h>",
        "auto s = \"/*\\\"/*\";\n#include <a.h>\n/**/",
        "char c = '\"'; auto s = \"/*\";\n#include <a.h>\n/**/",
        "int n = 1'0; auto s = \"'/*\";\n#include <a.h>\n/**/",
        "auto s = R\"x(\")\" /*)x\";\n#include <a.h>\n/**/",
        "auto s = R\"(a)\\\n\" /*)\";\n#include <a.h>\n/**/",
        "auto s = FOUR\"(\";\n#include <a.h>\n",
        "// /*\n#include <a.h>\n/**/",
    };
    for (size_t i = 0; i < JT_COUNT(sources); i++)
        if (!depends_on(query_for(sources[i]), "user/a.h"))
            FAIL("missed: %s", sources[i]);
}

static void test_text_that_is_no_directive(void)
{
    static const char *const sources[] = {
        "// #include <a.h>",      "// \\\n#include <a.h>",
        "/*\n#include <a.h>\n*/", "auto s = R\"(\n#include <a.h>\n)\";",
        "\"\\\n#include <a.h>\"", "#define S(include) \\\n#include <a.h>",
        "#\ninclude <a.h>",       "#pragma include <a.h>",
    };
    for (size_t i = 0; i < JT_COUNT(sources); i++)
        if (depends_on(query_for(sources[i]), "user/a.h"))
            FAIL("followed: %s", sources[i]);
}

static void test_what_cannot_be_followed(void)
{
    scratch_write("user/computed.h", "#include NAME");
    scratch_write("user/utf16.h", "\xff\xfe#");
    CHECK_INT(mkfifo(scratch_path("user/fifo.h"), 0600), 0);
    CHECK_INT(symlink("loop.h", scratch_path("user/loop.h")), 0);
    CHECK_INT(truncate(scratch_write("user/huge.h", ""), 1 << 30), 0);
    static const char *const sources[] = {
        "#include NAME",
        "#include <computed.h>",
        "#include \"open",
        "#if __has_include(NAME)",
        "#define HAS(name) __has_include(<name>)",
        "#define HAS __has_include",
        "// \\ \n#include <a.h>",
        "int n;\r#include <a.h>",
        "#include <utf16.h>",
        "#include <fifo.h>",
        "#include <loop.h>",
        "#include <huge.h>",
    };
    for (size_t i = 0; i < JT_COUNT(sources); i++)
        if (scan(query_for(sources[i])).complete)
            FAIL("complete: %s", sources[i]);

    CHECK_INT(chmod(scratch_write("user/secret.h", ""), 0), 0);
    bool readable = access(scratch_path("user/secret.h"), R_OK) == 0; /* for root */
    CHECK(scan(query_for("#include <secret.h>")).complete == readable);

    scratch_write("user/folder/file", "");
    CHECK(scan(query_for("#include <folder>\n#include <folder/file/x>\n#include <none>")).complete);
}

static void test_every_candidate_counts(void)
{
    jt_include_query query = query_for("#include \"late.h\"");
    CHECK(depends_on(query, "system/late.h"));
    CHECK(depends_on(query, "user2/late.h"));
    CHECK(depends_on(query, "user/late.h"));
    CHECK(depends_on(query, "my kernels/donn\xc3\xa9s/late.h"));
    CHECK(depends_on(query, "user2/late.h"));
    CHECK(!depends_on(query, "user/unrelated.h"));

    char *absolute = jt_format("#include \"%s\"", scratch_path("elsewhere/b.h"));
    CHECK(depends_on(query_for(absolute), "elsewhere/b.h"));
    free(absolute);
}

static void test_only_folders_with_a_candidate_count(void)
{
    scratch_write("one/sub/c.h", "1");
    scratch_write("two/c.h", "2");
    jt_include_query query = query_for("#include <sub/c.h>\n#include <c.h>");
    char *one = (char *)scratch_path("one"), *sub = (char *)scratch_path("one/sub");
    char *two = (char *)scratch_path("two"), *none = (char *)scratch_path("none");
    query.include_dirs = &(jt_strings){.items = (char *[]){one, sub, two}, .count = 3};
    jt_includes first = scan(query);

    query.include_dirs = &(jt_strings){.items = (char *[]){none, one, sub, two}, .count = 4};
    query.system_dirs = NULL;
    query.folder = none;
    CHECK(same_key(first, scan(query)));
    query.include_dirs = &(jt_strings){.items = (char *[]){one, two, sub}, .count = 3};
    CHECK(!same_key(first, scan(query)));
}

static void test_links_and_cycles(void)
{
    scratch_write("real/target.h", "#include \"sibling.h\"");
    scratch_write("real/copy.h", "#include \"sibling.h\"");
    scratch_write("user/links/other.h", "");
    CHECK_INT(symlink("../../real/target.h", scratch_path("user/links/link.h")), 0);
    jt_include_query query = query_for("#include <links/link.h>");
    CHECK(depends_on(query, "real/target.h"));
    CHECK(depends_on(query, "real/sibling.h"));
    CHECK(depends_on(query, "user/links/sibling.h"));

    CHECK_INT(symlink(".", scratch_path("user/links/self")), 0);
    scratch_write("user/links/x.h", "#include \"self/x.h\"\n#include \"../links/y.h\"");
    scratch_write("user/links/y.h", "#include \"./../links/x.h\"\n#include \"z.h\"");
    CHECK(depends_on(query_for("#include <links/x.h>"), "user/links/z.h"));
}

static void test_headers_in_memory(void)
{
    jt_header headers[] = {{"m.h", "#include \"lib/n.h\"\n#include \"disk.h\""},
                           {"lib/n.h", "#include \"m.h\"\n#include <deep.h>"}};
    jt_include_query query = query_for("#include \"m.h\"");
    query.headers = headers;
    query.header_count = JT_COUNT(headers);
    CHECK(depends_on(query, "my kernels/donn\xc3\xa9s/disk.h"));
    CHECK(depends_on(query, "user2/deep.h"));
    CHECK(!scan(query).headers_define_kernels);
    headers[1].text = "__global__ void k() {}";
    CHECK(scan(query).headers_define_kernels);
}

static void test_system_headers_are_only_stamped(void)
{
    scratch_write("system/toolkit.h", "#include NAME\n#include <inner.h>\n__global__ void k();");
    jt_include_query query = query_for("#include <toolkit.h>");
    CHECK(depends_on(query, "system/toolkit.h"));
    CHECK(!depends_on(query, "system/inner.h"));
    CHECK(!scan(query).headers_define_kernels);
}

static void test_kernels_in_headers(void)
{
    scratch_write("user/plain.h", "// __global__\n");
    scratch_write("user/macro.h", "#define KERNEL __global__\n");
    CHECK(!scan(query_for("#include <plain.h>\n__global__ void k() {}")).headers_define_kernels);
    CHECK(scan(query_for("#include <macro.h>")).headers_define_kernels);
}

static jt_includes scan_after_writing(const char *text, time_t when)
{
    struct timespec times[2] = {{when, 0}, {when, 0}};
    CHECK_INT(utimensat(AT_FDCWD, scratch_write("user/k.h", text), times, 0), 0);
    return scan(query_for("#include <k.h>"));
}

static void test_the_key_is_of_contents_and_stamps_are_of_times(void)
{
    jt_includes first = scan_after_writing("#define K 1", 1000);
    CHECK(!same_key(first, scan_after_writing("#define K 2", 1000)));
    jt_includes touched = scan_after_writing("#define K 1", 2000);
    CHECK(same_key(first, touched));
    CHECK(!jt_digest_equal(&first.stamps, &touched.stamps));
}

/* Headers include only earlier ones, so one backward pass finds those that the last can reach. */
static void test_random_graph(void)
{
    enum {
        COUNT = 60
    };
    bool reached[COUNT] = {[COUNT - 1] = true};
    char name[64];
    for (int i = COUNT - 1; i >= 0; i--) {
        jt_text text = {0};
        for (int edge = 0; i && edge < 2; edge++) {
            int target = rand() % i;
            reached[target] |= reached[i];
            jt_text_format(&text, rand() % 2 ? "#include \"%d.h\"\n" : "#include <graph/%d.h>\n",
                           target);
        }
        snprintf(name, sizeof name, "user/graph/%d.h", i);
        scratch_write(name, jt_text_string(&text));
        jt_text_free(&text);
    }
    for (int i = 0; i < COUNT; i++) {
        snprintf(name, sizeof name, "user/graph/%d.h", i);
        CHECK_INT(depends_on(query_for("#include <graph/59.h>"), name), reached[i]);
    }
}

int main(void)
{
    unsigned seed = (unsigned)time(NULL);
    printf("seed %u\n", seed);
    srand(seed);
    jt_strings_add(&user_dirs, scratch_path("user"));
    jt_strings_add(&user_dirs, scratch_path("user2"));
    jt_strings_add(&system_dirs, scratch_path("system"));
    RUN(test_spellings_of_a_directive);
    RUN(test_text_that_is_no_directive);
    RUN(test_what_cannot_be_followed);
    RUN(test_every_candidate_counts);
    RUN(test_only_folders_with_a_candidate_count);
    RUN(test_links_and_cycles);
    RUN(test_headers_in_memory);
    RUN(test_system_headers_are_only_stamped);
    RUN(test_kernels_in_headers);
    RUN(test_the_key_is_of_contents_and_stamps_are_of_times);
    RUN(test_random_graph);
    jt_strings_free(&user_dirs);
    jt_strings_free(&system_dirs);
    return 0;
}
