/* Who may connect, the limits, and what the manager and the constructor refuse. */
#include <interfaces/chanmgr.h>
#include <interfaces/system.h>

#include "driver.h"

enum {
    ENDS_PER_CLIENT = 10, /* as in the spec; the orders to the peers take some */
};

static void set_up_errors(void)
{
    CHECK(patina_channel_from("nobody", PORT, 8, 1) == -ESRCH);
    CHECK(patina_channel_to("nobody", PORT, FOREVER) == -ESRCH);
    CHECK(patina_channel_from(NULL, PORT, 8, 1) == -EINVAL);
    CHECK(patina_channel_from("driver", PORT, 8, 0) == -EINVAL);
    CHECK(patina_channel_from("driver", PORT, 1 << 20, 2) == -EINVAL);
    CHECK(patina_channel_to("driver", PORT, NO_WAIT) == -ETIMEDOUT);
    CHECK_TIMES_OUT(patina_channel_to("driver", PORT, end));

    patina_handle inward = must(patina_channel_from("driver", PORT, 8, 1));
    CHECK(patina_channel_from("driver", PORT, 8, 1) == -EADDRINUSE);
    patina_handle outward = must(patina_channel_to("driver", PORT, NO_WAIT));
    CHECK(patina_channel_to("driver", PORT, FOREVER) == -EISCONN);
    CHECK(patina_close(inward) == 0 && send_number(outward, 1, FOREVER) == -EPIPE);
    must(patina_close(outward));
}

static void only_the_named_sender_connects(void)
{
    patina_handle inward = from_peer(1);

    command(0, TASK_SEND, 1, THEN_CLOSE);
    CHECK(patina_channel_to("driver", PORT, NO_WAIT) == -ETIMEDOUT);
    CHECK_TIMES_OUT(receive_number(inward, end));
    must(patina_close(inward));
    inward = from_peer(0);
    CHECK(receive_number(inward, FOREVER) == 0);
    expect_end(inward);
}

static void ends_run_out_and_come_back(void)
{
    patina_handle ends[ENDS_PER_CLIENT - PEERS];

    /* More rounds than there are regions. */
    for (int round = 0; round < 20; round++) {
        for (int i = 0; i < ENDS_PER_CLIENT - PEERS; i++)
            ends[i] = must(patina_channel_from("driver", i, 8, 1));
        CHECK(patina_channel_from("driver", 99, 8, 1) == -EMFILE);
        CHECK(patina_channel_to("driver", 0, FOREVER) == -EMFILE);
        for (int i = 0; i < ENDS_PER_CLIENT - PEERS; i++)
            must(patina_close(ends[i]));
    }
}

static void only_the_owner_uses_an_end(void)
{
    const uint64_t shape = 8ULL << 32 | 1;
    uint32_t self = janus_find("driver"), size = 0;
    struct janus_region own;
    uint64_t identity = 0;

    must(chanmgr_share(PAGE_BYTES, &own));
    /* The peers' ends have the ids that follow this component's. */
    for (uint32_t id = own.id + 1; id < own.id + 100; id++) {
        CHECK(chanmgr_offer(id, self, 7, shape) == -EBADF);
        CHECK(chanmgr_connect(id, self, 7, 0, &size, &size) == -EBADF);
        CHECK(chanmgr_introduce(id, &identity, &identity) == -EBADF);
        CHECK(chanmgr_wake(id, janus_thread()) == -EBADF && chanmgr_close(id) == -EBADF);
        CHECK(system_region_cover(own.id, id, 0) == -ENOENT);
        CHECK(system_region_cover(id, own.id, 0) == -ENOENT &&
              system_region_uncover(id) == -ENOENT);
    }
    CHECK(chanmgr_close(UINT32_MAX) == -EBADF && system_region_uncover(UINT32_MAX) == -ENOENT);
    CHECK(chanmgr_offer(own.id, self, 7, 8ULL << 32 | 1000) == -EBADF);
    CHECK(chanmgr_offer(own.id, self, 7, 0) == -EINVAL);
    CHECK(chanmgr_offer(own.id, UINT32_MAX, 7, shape) == -EINVAL);
    CHECK(chanmgr_connect(own.id, UINT32_MAX, 7, 0, &size, &size) == -EINVAL);
    must(chanmgr_offer(own.id, self, 7, shape));
    CHECK(chanmgr_offer(own.id, self, 8, shape) == -EBUSY);
    CHECK(chanmgr_connect(own.id, self, 7, 0, &size, &size) == -EBUSY);

    patina_handle outward = must(patina_channel_to("driver", 7, NO_WAIT));
    uint32_t window = object_of(outward)->remote->region;
    CHECK(chanmgr_wake(window, janus_thread()) == -EPERM);
    CHECK(chanmgr_wake(window, UINT32_MAX) == -EPERM);
    must(chanmgr_introduce(own.id, &identity, &identity));
    CHECK(chanmgr_wake(window, janus_thread()) == 0);
    CHECK(patina_close(outward) == 0 && chanmgr_close(own.id) == 0);
}

static void oversized_regions_are_refused(void)
{
    struct janus_region large;
    uint32_t self = janus_find("driver");

    must(chanmgr_share(RING_MOST_BYTES + PAGE_BYTES, &large));
    must(chanmgr_offer(large.id, self, 7, 8ULL << 32 | 1));
    CHECK(patina_channel_to("driver", 7, NO_WAIT) == -EINVAL);
    must(chanmgr_close(large.id));
    /* That took most of the pool. */
    CHECK(patina_channel_from("driver", PORT, 2000000, 1) == -ENOMEM);
}

void run_set_up_checks(void)
{
    RUN(set_up_errors);
    RUN(only_the_named_sender_connects);
    RUN(ends_run_out_and_come_back);
    RUN(only_the_owner_uses_an_end);
    RUN(oversized_regions_are_refused);
}
