/* The CPU back end's peer: a vectorised loop on every core. */
__attribute__((visibility("default"))) void saxpy(float a, const float *restrict x,
                                                  float *restrict y, long n, int threads)
{
#pragma omp parallel for simd schedule(static) num_threads(threads)
    for (long i = 0; i < n; i++)
        y[i] += a * x[i];
}
