#include "context.h"

#include "base/once.h"
#include "native.h"
#include "program/deferred_errors.h"

#include <stdlib.h>

struct reblas_context_data {
    int device;
    void *stream;
    reblas_pointer_mode pointer_mode;
    struct deferred_errors errors;
};

static reblas_context resolve_context(reblas_context context)
{
    static _Thread_local struct reblas_context_data per_thread = {.device = REBLAS_CURRENT_DEVICE};
    return context ? context : &per_thread;
}

struct call_context make_call_context(reblas_context context, const char *name)
{
    context = resolve_context(context);
    return (struct call_context){
        .name = name,
        .stream = context->stream,
        .device = context->device,
        .device_pointer_mode = context->pointer_mode == REBLAS_POINTER_MODE_DEVICE,
    };
}

static pthread_key_t thread_errors_key;

static void release_thread_errors(void *errors) { deferred_errors_release(errors); }
static void create_errors_key(void)
{
    pthread_key_create(&thread_errors_key, release_thread_errors);
}

struct deferred_errors *get_deferred_errors(reblas_context context)
{
    struct deferred_errors *errors = &resolve_context(context)->errors;
    if (!context) {
        ONCE(create_errors_key);
        pthread_setspecific(thread_errors_key, errors);
    }
    return errors;
}

cublasStatus_t open_context_queue(reblas_context context, struct queue *queue)
{
    return queue_open(queue, resolve_context(context)->device, resolve_context(context)->stream);
}

reblas_status reblas_context_create(reblas_context *context)
{
    REQUIRE_NON_NULL(context);
    if (!(*context = malloc(sizeof **context)))
        return FAIL_NO_HOST_MEMORY();
    **context = (struct reblas_context_data){.device = REBLAS_CURRENT_DEVICE};
    return REBLAS_SUCCESS;
}

reblas_status reblas_context_destroy(reblas_context context)
{
    if (context)
        deferred_errors_release(&context->errors);
    free(context);
    return REBLAS_SUCCESS;
}

reblas_status reblas_context_set_device(reblas_context context, int device)
{
    REQUIRE_RANGE(device, REBLAS_CURRENT_DEVICE, MAX_DEVICES - 1);
    if (device != REBLAS_CURRENT_DEVICE)
        TRY(device_check(device));
    resolve_context(context)->device = device;
    return REBLAS_SUCCESS;
}

reblas_status reblas_context_get_device(reblas_context context, int *device)
{
    REQUIRE_NON_NULL(device);
    *device = resolve_context(context)->device;
    return REBLAS_SUCCESS;
}

reblas_status reblas_context_set_stream(reblas_context context, void *stream)
{
    resolve_context(context)->stream = stream;
    return REBLAS_SUCCESS;
}

reblas_status reblas_context_get_stream(reblas_context context, void **stream)
{
    REQUIRE_NON_NULL(stream);
    *stream = resolve_context(context)->stream;
    return REBLAS_SUCCESS;
}

reblas_status reblas_context_set_pointer_mode(reblas_context context, reblas_pointer_mode mode)
{
    REQUIRE_RANGE(mode, REBLAS_POINTER_MODE_HOST, REBLAS_POINTER_MODE_DEVICE);
    resolve_context(context)->pointer_mode = mode;
    return REBLAS_SUCCESS;
}

reblas_status reblas_context_get_pointer_mode(reblas_context context, reblas_pointer_mode *mode)
{
    REQUIRE_NON_NULL(mode);
    *mode = resolve_context(context)->pointer_mode;
    return REBLAS_SUCCESS;
}

reblas_status reblas_context_synchronize(reblas_context context)
{
    context = resolve_context(context);
    TRY(stream_wait(context->device, context->stream, "reblas_context_synchronize"));
    if (!context->errors.buffers)
        return REBLAS_SUCCESS;
    SCOPED_QUEUE(queue);
    TRY(open_context_queue(context, &queue));
    return deferred_errors_check(&context->errors, queue.gpu);
}
