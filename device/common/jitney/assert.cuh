// assert, given the back end's __jt_assert_failed. Like <assert.h>, this may be included again.
//
// A source's macros are defined after the prelude, so NDEBUG is looked at where assert is used.

#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) __jt_assert_pick(NDEBUG)(#__VA_ARGS__, __VA_ARGS__)
#endif

#define __jt_assert_pick(ndebug) __jt_assert_paste(ndebug)
#define __jt_assert_paste(ndebug) __jt_assert_if_##ndebug
#define __jt_assert_if_NDEBUG(text, ...) ((__VA_ARGS__) ? (void)0 : __jt_assert_failed(text))
#define __jt_assert_if_(...) ((void)0)
#define __jt_assert_if_0(...) ((void)0)
#define __jt_assert_if_1(...) ((void)0)
