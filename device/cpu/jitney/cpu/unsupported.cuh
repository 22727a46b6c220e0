// What the CPU back end lacks. It runs a block's threads one after another, each to its end, so
// they cannot wait for each other. A call to one of these is an error if code is generated for it.
#pragma once

// Without a barrier, a thread may rely only on what it wrote there itself.
#define __shared__ thread_local

#ifdef JT_LIST_KERNELS // every kernel is emitted, and none is run
#define JT_UNSUPPORTED(Result, name, ...) \
    inline Result name(__VA_ARGS__)       \
    {                                     \
        __builtin_unreachable();          \
    }
#elif __has_attribute(error)
#define JT_UNSUPPORTED(Result, name, ...) \
    __attribute__((error(#name " is not supported on the CPU back end"))) Result name(__VA_ARGS__);
#else // the linker gives the message
#define JT_UNSUPPORTED(Result, name, ...) \
    Result name(__VA_ARGS__) __asm__(#name " is not supported on the CPU back end");
#endif

#define JT_BARRIER(Result, name) template <class... A> JT_UNSUPPORTED(Result, name, A...)
#define JT_EXCHANGE(name) \
    template <class T, class... A> JT_UNSUPPORTED(T, name, unsigned long long, T, A...)
#define JT_OLD_EXCHANGE(name) template <class T, class... A> JT_UNSUPPORTED(T, name, T, A...)
#define JT_TEXTURE(name) template <class T = float, class... A> JT_UNSUPPORTED(T, name, A...)

JT_BARRIER(void, __syncthreads)
JT_BARRIER(void, __syncwarp)
JT_BARRIER(void, __barrier_sync)
JT_BARRIER(void, __barrier_sync_count)
JT_BARRIER(int, __syncthreads_and)
JT_BARRIER(int, __syncthreads_count)
JT_BARRIER(int, __syncthreads_or)
JT_BARRIER(int, __all)
JT_BARRIER(int, __all_sync)
JT_BARRIER(int, __any)
JT_BARRIER(int, __any_sync)
JT_BARRIER(int, __uni_sync)
JT_BARRIER(unsigned, __activemask)
JT_BARRIER(unsigned, __ballot)
JT_BARRIER(unsigned, __ballot_sync)
JT_BARRIER(unsigned, __match_all_sync)
JT_BARRIER(unsigned, __match_any_sync)
JT_EXCHANGE(__shfl_sync)
JT_EXCHANGE(__shfl_down_sync)
JT_EXCHANGE(__shfl_up_sync)
JT_EXCHANGE(__shfl_xor_sync)
JT_EXCHANGE(__reduce_add_sync)
JT_EXCHANGE(__reduce_and_sync)
JT_EXCHANGE(__reduce_max_sync)
JT_EXCHANGE(__reduce_min_sync)
JT_EXCHANGE(__reduce_or_sync)
JT_EXCHANGE(__reduce_xor_sync)
JT_OLD_EXCHANGE(__shfl)
JT_OLD_EXCHANGE(__shfl_down)
JT_OLD_EXCHANGE(__shfl_up)
JT_OLD_EXCHANGE(__shfl_xor)

typedef unsigned long long cudaTextureObject_t, cudaSurfaceObject_t;
JT_TEXTURE(tex1Dfetch)
JT_TEXTURE(tex1D)
JT_TEXTURE(tex2D)
JT_TEXTURE(tex3D)
JT_TEXTURE(tex1DLayered)
JT_TEXTURE(tex2DLayered)
JT_TEXTURE(texCubemap)
JT_TEXTURE(tex1DLod)
JT_TEXTURE(tex2DLod)
JT_TEXTURE(tex3DLod)
JT_TEXTURE(tex2Dgather)
JT_TEXTURE(surf1Dread)
JT_TEXTURE(surf1Dwrite)
JT_TEXTURE(surf2Dread)
JT_TEXTURE(surf2Dwrite)
JT_TEXTURE(surf3Dread)
JT_TEXTURE(surf3Dwrite)

#undef JT_TEXTURE
#undef JT_OLD_EXCHANGE
#undef JT_EXCHANGE
#undef JT_BARRIER
#undef JT_UNSUPPORTED

enum cudaTextureReadMode {
    cudaReadModeElementType,
    cudaReadModeNormalizedFloat
};
enum cudaSurfaceBoundaryMode {
    cudaBoundaryModeZero,
    cudaBoundaryModeClamp,
    cudaBoundaryModeTrap
};
enum {
    cudaTextureType1D = 1,
    cudaTextureType2D,
    cudaTextureType3D
};
