/* Architecture-specific targets, such as sm_90a. */
#include "programs.h"

#include "commands.h"
#include "jit/cache.h"
#include "wgmma_kernel.h"

#include <elf.h>
#include <stdlib.h>

START_TEST(wgmma_links_only_for_sm_90a)
{
    const struct kernel_source specific = make_wgmma_source(true), plain = make_wgmma_source(false);
    struct blob cubin;
    ASSERT_SUCCESS(kernel_build(&specific, 90, &cubin));
    ck_assert_mem_eq(cubin.data, ELFMAG, SELFMAG);
    free(cubin.data);
    ck_assert(kernel_is_cached(&specific, 90));
    ck_assert(!kernel_is_cached(&plain, 90));
    ck_assert_int_eq(kernel_build(&plain, 90, &cubin), CUBLAS_STATUS_INVALID_VALUE);
    ASSERT_CONTAINS(get_last_error(), "cannot link for sm_90: ");
    ASSERT_CONTAINS(get_last_error(), "require their own target, such as sm_90a");
    ck_assert_int_eq(kernel_build(&specific, 89, &cubin), CUBLAS_STATUS_ARCH_MISMATCH);
    ASSERT_CONTAINS(get_last_error(), "architecture = 89, expected >= 90");
}
END_TEST

static bool is_bundled(const struct kernel_source *source, int architecture)
{
    struct blob cubin = {0};
    const bool is_found = read_bundled_kernel(source, architecture, &cubin);
    free(cubin.data);
    return is_found;
}

START_TEST(only_portable_cubins_are_reused_on_later_minor_versions)
{
    const bool is_arch_specific = _i;
    const struct kernel_source source = make_wgmma_source(is_arch_specific),
                               other_source = make_wgmma_source(!is_arch_specific);
    RUN_CHECKED("rm -rf bundle && mkdir bundle");
    const char *directory = get_scratch_path("bundle");
    bundle_set_directory(directory);
    ck_assert(bundle_write(directory, get_kernel_key(&source, 100), &(struct blob){"cubin", 5}));
    ck_assert(is_bundled(&source, 100));
    ck_assert(is_bundled(&source, 103) == !is_arch_specific);
    ck_assert(!is_bundled(&source, 110));
    ck_assert(!is_bundled(&other_source, 100));
    ck_assert(!is_bundled(&other_source, 103));
}
END_TEST

SUITE(ON_HOST, TEST(wgmma_links_only_for_sm_90a),
      REPEATED(only_portable_cubins_are_reused_on_later_minor_versions, 2))
