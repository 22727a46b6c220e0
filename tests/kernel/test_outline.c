#include "kernel/outline.h"

#include <time.h>

#include "support/check.h"

/* `kernels` is their names, separated by spaces. NULL accepts any. */
static void expect(const char *source, const char *kernels, bool certain, bool has_templates)
{
    jt_outline outline;
    CHECK_OK(jt_outline_scan(source, &outline, &err));
    jt_text names = {0};
    jt_strings_join(&outline.kernels, " ", &names);
    if (outline.certain != certain || (kernels && (strcmp(jt_text_string(&names), kernels) != 0 ||
                                                   outline.has_templates != has_templates)))
        FAIL("kernels \"%s\", certain %d, templates %d in:\n%.2000s", jt_text_string(&names),
             outline.certain, outline.has_templates, source);
    jt_text_free(&names);
    jt_outline_free(&outline);
}

static void expect_certain(const char *source, const char *kernels)
{
    expect(source, kernels, true, false);
}

static void test_common_forms_are_certain(void)
{
    static const char *const sources[] = {
        "__global__ void k() {}",
        "void __global__ k(int n) {}",
        "static __global__ void k(void) {};",
        "__global__ static inline void k() noexcept {}",
        "extern \"C\" __global__ void k(float *x) { if (x) { *x = 1; } }",
        "extern \"C\" { __global__ void k() {} }",
        ("#ifdef __cplusplus\nextern \"C\" {\n#endif\n__global__ void k() {}\n"
         "#ifdef __cplusplus\n}\n#endif"),
        "__launch_bounds__(256, (2)) __global__ void k() {}",
        "__global__ __launch_bounds__(256) void k() {}",
        "__global__ void __launch_bounds__(N > 4 ? 1 : 2) __cluster_dims__(2, 1, 1) k() {}",
        "[[deprecated(\"old\")]] __global__ void k [[gnu::cold]] () {}",
        "__global__ void __attribute__((used)) k() __attribute__((noinline)) {}",
        "__global__ auto k(int n) -> void {}",
        "__global__ void k(S s = {1, 2}, void (*f)(int) = nullptr) {}",
        "namespace { __global__ void k() {} }",
        "inline namespace v1 { __global__ void k() {} }",
        "namespace a { int n; } namespace b = a; using namespace b; __global__ void k() {}",
        "struct S { int f() { return 1; } } s{}; int t[] = {1, 2}; __global__ void k() {}",
        "template <class T> __device__ T f(T x) { return x; }\n__global__ void k() {}",
        "#include <a.h>\n#define N 4\n#define DO(x) do { x; } while (0)\n__global__ void k() {}",
        "__global__ void k() {\n#if A\nif (a) { f(); }\n#else\ng();\n#endif\n}",
        "__global__ void k(int a\n#ifdef B\n, int b\n#endif\n) {}",
        "\xef\xbb\xbf#pragma once\r\n__glo\\\r\nbal__ void k\\\n() {}",
        ("// __global__ void a() {\\\n__global__ void b() {\n/* __global__ } */__global__ void "
         "k(){}"),
        "auto s = \"__global__ \\\" {\"; char c = '}', d = '\"'; __global__ void k() {}",
        "auto s = u8R\"x(\n)\" __global__ {\n#if\n)x\"; __global__ void k() {}",
        "int n = 1'000; __global__ void k() { f('{'); }",
    };
    for (size_t i = 0; i < JT_COUNT(sources); i++)
        expect_certain(sources[i], "k");
    expect_certain("", "");
    expect_certain("__device__ int my__global__;", "");
}

static void test_names_are_qualified(void)
{
    expect_certain("namespace a { __global__ void k() {} namespace b::c { __global__ void k() {} }"
                   "  namespace { inline namespace v { extern \"C\" { __global__ void m() {} } } }"
                   "} __global__ void k() {} namespace [[deprecated]] d { __global__ void e() {} }",
                   "a::k a::b::c::k a::m k d::e");
    expect_certain("__global__ void donn\xc3\xa9s() {}", "donn\xc3\xa9s");
}

static void test_templates_are_noted_and_not_listed(void)
{
    expect("template <class T> __global__ void t(T *x) {}", "", true, true);
    expect("template <class T = A<B<int>>, bool C = (2 > 1), int N = 1 << 4>\n"
           "static __global__ void __launch_bounds__(N) t(T *x) {}\n"
           "template __global__ void t<float>(float *);\n"
           "extern template __global__ void t(int *);\n"
           "template <> __global__ void t<char>(char *x) {}\n"
           "__global__ void k() {}",
           "k", true, true);
}

static void test_doubts(void)
{
    static const char *const sources[] = {
        "#define KERNEL __global__\nKERNEL void k() {}",
        "#define MAKE(n) \\\n __global__ void n() {}\nMAKE(a)",
        "#if A\n__global__ void k() {}\n#endif",
        "#if A\n#else\ntemplate <int> __global__ void k() {}\n#endif",
        "#if A\ntemplate <class T>\n#endif\n__global__ void k() {}",
        "__global__ void\n#if A\nk\n#endif\n() {}",
        "#if A\nnamespace a {\n#endif\n__global__ void k() {}\n#if A\n}\n#endif",
        "void f() {\n#if A\n} namespace a { void g() {\n#endif\n} __global__ void k() {}",
        "void f() {\n#if A\nif (a) {\n#else\nif (b) {\n#endif\n}} __global__ void k() {}",
        "__global__ void k(int) {} __global__ void k(float) {}",
        "__global__ void k(int); __global__ void k(int) {}",
        "__global__ void k(int);",
        "__global__ void k() {} template <int> __global__ void k() {}",
        "template <int> __global__ void k() {} __global__ void k() {}",
        "#define k other\n__global__ void k() {}",
        "__global__ void k() {}\n#define k other",
        "#define NS a\nnamespace NS { __global__ void k() {} }",
        "#define BEGIN namespace a {\nBEGIN int n; __global__ void k() {} END",
        "EXPORT __global__ void k() {}",
        "__global__ void BOUNDS(4) k() {}",
        "__global__ void NAME(a)(int n) {}",
        "__global__ void (k)() {}",
        "__global__ result_t k() {}",
        "__global__ void a::k() {}",
        "__global__ void a(), b();",
        "WRAP(__global__ void k() {})",
        "struct S { friend __global__ void k() {} };",
        "__global__ void k() {",
        "} __global__ void k() {}",
        "__global__ void k() {} /*",
        "__global__ void k(",
        "__global__",
        "#endif\n__global__ void k() {}",
    };
    for (size_t i = 0; i < JT_COUNT(sources); i++)
        expect(sources[i], NULL, false, false);
    expect("__global__ void k(int) {} __global__ void k(float) {}", "k", false, false);
}

static bool defines_stdint(const char *source)
{
    jt_outline outline;
    CHECK_OK(jt_outline_scan(source, &outline, &err));
    bool defines = outline.defines_stdint;
    jt_outline_free(&outline);
    return defines;
}

static void test_own_integer_types(void)
{
    CHECK(defines_stdint("typedef long long int64_t;"));
    CHECK(defines_stdint("typedef unsigned char uint8_t, byte;"));
    CHECK(defines_stdint("namespace a { using uintptr_t = unsigned long; }"));
    CHECK(defines_stdint("#ifndef A\ntypedef pick<1, int>::type int_fast32_t;\n#endif"));
    CHECK(!defines_stdint("typedef int64_t index; using offset = const int64_t;"));
    CHECK(!defines_stdint("typedef pair<int64_t, int> P; typedef void (*F)(uint8_t, int);"));
    CHECK(!defines_stdint("typedef struct { int64_t a; } S; typedef int int128_t;"));
    CHECK(!defines_stdint("// typedef long int64_t;\nvoid f(int64_t, int);"));
}

static void expect_repeated(const char *start, const char *piece, bool certain)
{
    jt_text source = {0};
    jt_text_add(&source, start);
    for (int i = 0; i < 100000; i++)
        jt_text_add(&source, piece);
    expect(jt_text_string(&source), NULL, certain, false);
    jt_text_free(&source);
}

static void test_deep_and_long_sources(void)
{
    expect_repeated("", "namespace a {", false);
    expect_repeated("", "#if A\n", false);
    expect_repeated("__global__ void k", "(", false);
    expect_repeated("__global__ template", "<", false);
    expect_repeated("", "R\"(", false);
    expect_repeated("/", "\\\n", true);
}

/* The generator knows which kernels it wrote. */
static void test_random_nesting(void)
{
    for (int round = 0; round < 200; round++) {
        jt_text source = {0}, prefix = {0}, names = {0};
        size_t prefix_sizes[40], depth = 0;
        for (int step = 0; step < 40; step++) {
            int choice = rand() % 6;
            if (choice <= 1)
                prefix_sizes[depth++] = prefix.size;
            if (choice == 0) {
                jt_text_format(&source, "namespace n%d {\n", step);
                jt_text_format(&prefix, "n%d::", step);
            } else if (choice == 1) {
                jt_text_add(&source, rand() % 2 ? "namespace {" : "extern \"C++\" {");
            } else if (choice == 2 && depth) {
                jt_text_add(&source, "}");
                jt_text_truncate(&prefix, prefix_sizes[--depth]);
            } else if (choice == 3) {
                jt_text_format(&source, "__device__ char f%d() { { return '}'; } }", step);
            } else {
                jt_text_format(&source, "__global__ void k%d(int) { /* } */ }", step);
                jt_text_format(&names, "%s%sk%d", names.size ? " " : "", jt_text_string(&prefix),
                               step);
            }
        }
        while (depth--)
            jt_text_add(&source, "}");
        expect_certain(jt_text_string(&source), jt_text_string(&names));
        jt_text_free(&source);
        jt_text_free(&prefix);
        jt_text_free(&names);
    }
}

int main(void)
{
    unsigned seed = (unsigned)time(NULL);
    printf("seed %u\n", seed);
    srand(seed);
    RUN(test_common_forms_are_certain);
    RUN(test_names_are_qualified);
    RUN(test_templates_are_noted_and_not_listed);
    RUN(test_doubts);
    RUN(test_own_integer_types);
    RUN(test_deep_and_long_sources);
    RUN(test_random_nesting);
    return 0;
}
