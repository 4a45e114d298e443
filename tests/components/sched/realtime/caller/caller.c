/* A rendezvous client. */
#include <interfaces/control.h>
#include <interfaces/l4ipc.h>
#include <janus/lock.h>

#include "../answerer/orders.h"
#include "../scene.h"

struct request {
    uint32_t priority;
    enum order order;
    uint64_t argument;
    long status;
    uint64_t first, second;
    pthread_t thread;
};

static uint32_t server;

static struct request ask(uint32_t whom, enum order order, uint64_t argument)
{
    struct request done = {0};

    done.status = l4ipc_call(whom, order, argument, &done.first, &done.second);
    return done;
}

static void *ask_as(void *argument)
{
    struct request *request = argument;

    take_priority(request->priority);
    request->status =
        l4ipc_call(server, request->order, request->argument, &request->first, &request->second);
    return NULL;
}

/* In this order, and all while the first is being served. */
static void ask_together(struct request *requests, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        requests[i].thread = spawn(ask_as, &requests[i]);
        sleep_until(janus_now() + MS);
    }
}

static void await_all(struct request *requests, size_t count)
{
    for (size_t i = 0; i < count; i++)
        pthread_join(requests[i].thread, NULL);
}

static void words_and_caller_arrive(void)
{
    for (uint64_t i = 0; i < 3; i++) {
        struct request echo = ask(server, ECHO, ~i);

        CHECK(echo.status == 0 && echo.first == ~i);
        CHECK(janus_component_id(echo.second) == janus_find("caller"));
    }
    CHECK(ask(server, REPLY_ONLY, MS).first == MS);
    CHECK(ask(server, ECHO, 7).first == 7);
}

static void only_the_spec_grants_a_call(void)
{
    uint64_t word = 0;

    CHECK(ask(janus_find("behind"), ECHO, 0).status == -EPERM);
    CHECK(ask(0, ECHO, 0).status == -EPERM);
    CHECK(ask(UINT32_MAX, ECHO, 0).status == -EPERM);
    CHECK((long)ask(server, CALL_SELF, server).first == -EDEADLK);
    CHECK(ask(server, VISIT, 9).first == 9);
    CHECK(l4ipc_reply(word, word) == -ENOENT);
}

static void the_server_runs_at_its_clients_priority(void)
{
    CHECK(ask(server, TURN, 0).second == 40);
    CHECK(ask(server, FORWARD, janus_find("behind")).second == 40);
    take_priority(30);
    CHECK(ask(server, TURN, 0).second == 30);
    take_priority(40);
}

static void clients_queue_by_priority(void)
{
    struct request requests[] = {{.priority = 12, .order = SLEEP, .argument = 20 * MS},
                                 {.priority = 13, .order = TURN},
                                 {.priority = 15, .order = TURN},
                                 {.priority = 13, .order = TURN},
                                 {.priority = 14, .order = TURN}};

    ask_together(requests, 5);
    await_all(requests, 5);
    uint64_t turn = requests[2].first;
    CHECK(requests[4].first == turn + 1 && requests[1].first == turn + 2);
    CHECK(requests[3].first == turn + 3);
}

static volatile bool may_spin;

static void *spin(void *unused)
{
    take_priority(25);
    for (uint64_t end = janus_now() + 100 * MS; may_spin && janus_now() < end;)
        __builtin_ia32_pause();
    may_spin = false;
    return unused;
}

static void a_queued_client_lends_its_priority(void)
{
    struct request slow = {.priority = 12, .order = WORK, .argument = 4 * MS};

    ask_together(&slow, 1);
    may_spin = true;
    pthread_t spinner = spawn(spin, NULL);
    CHECK(ask(server, ECHO, 0).status == 0 && may_spin);
    may_spin = false;
    pthread_join(spinner, NULL);
    await_all(&slow, 1);
}

static void a_crash_fails_served_and_queued_clients(void)
{
    struct request requests[] = {{.priority = 12, .order = SLEEP, .argument = 5 * MS},
                                 {.priority = 14, .order = CRASH},
                                 {.priority = 13, .order = ECHO}};

    ask_together(requests, 3);
    await_all(requests, 3);
    CHECK(requests[0].status == 0);
    CHECK(requests[1].status == JANUS_SERVER_DIED && requests[2].status == JANUS_SERVER_DIED);
    CHECK(control_await_ready(server, JANUS_FOREVER) == 0);
    CHECK(ask(server, TURN, 0).first == 1);
}

static void a_destroyed_server_fails_its_client(void)
{
    struct request sleeper = {.priority = 12, .order = SLEEP, .argument = 1000000 * MS};
    uint8_t status = 0;

    ask_together(&sleeper, 1);
    CHECK(control_destroy(server) == 0);
    await_all(&sleeper, 1);
    CHECK(sleeper.status == JANUS_SERVER_DIED);
    CHECK(control_await_gone(server, JANUS_FOREVER, &status) == 0);
    CHECK(ask(server, ECHO, 0).status == JANUS_SERVER_DIED);
    CHECK(control_create(server) == 0);
    CHECK(ask(server, ECHO, 5).first == 5);
}

static void a_dead_client_leaves_the_queue(void)
{
    struct request sleeper = {.priority = 12, .order = SLEEP, .argument = 500 * MS};
    uint32_t doomed = janus_find("doomed");
    uint64_t turn = ask(server, TURN, 0).first;
    uint8_t status = 0;

    ask_together(&sleeper, 1);
    CHECK(control_create(doomed) == 0 && control_await_ready(doomed, JANUS_FOREVER) == 0);
    sleep_until(janus_now() + 50 * MS);
    CHECK(control_destroy(doomed) == 0);
    CHECK(control_await_gone(doomed, janus_now() + 200 * MS, &status) == 0);
    await_all(&sleeper, 1);
    CHECK(ask(server, TURN, 0).first == turn + 1);
}

static void check_server_is_dead_until_restarted(void)
{
    uint8_t status = 0;

    /* Time is counted in instructions here, and the destruction takes far fewer. */
    sleep_until(janus_now() + 50 * MS);
    CHECK(ask(server, ECHO, 0).status == JANUS_SERVER_DIED);
    CHECK(control_destroy(server) == 0 && control_await_gone(server, JANUS_FOREVER, &status) == 0);
    CHECK(control_create(server) == 0 && ask(server, ECHO, 5).first == 5);
}

static void a_destroyed_server_thread_fails_served_and_queued_clients(void)
{
    struct request requests[] = {{.priority = 12, .order = SLEEP, .argument = 1000000 * MS},
                                 {.priority = 13, .order = ECHO},
                                 {.priority = 14, .order = ECHO}};

    CHECK(ask(server, LOSE_THREAD, 20 * MS).status == 0);
    ask_together(requests, 3);
    await_all(requests, 3);
    for (int i = 0; i < 3; i++)
        CHECK(requests[i].status == JANUS_SERVER_DIED);
    check_server_is_dead_until_restarted();
}

static void a_server_thread_that_waits_for_calls_can_be_destroyed(void)
{
    CHECK(ask(server, LOSE_THREAD, 5 * MS).status == 0);
    check_server_is_dead_until_restarted();
}

static void destroying_another_thread_fails_no_client(void)
{
    struct request requests[] = {{.priority = 12, .order = LOSE_OTHER_THREAD, .argument = 10 * MS},
                                 {.priority = 13, .order = ECHO}};

    ask_together(requests, 2);
    await_all(requests, 2);
    CHECK(requests[0].status == 0 && requests[1].status == 0);
}

int main(void)
{
    server = janus_find("answerer");
    if (getenv("doomed"))
        return (int)ask(server, TURN, 0).status;
    RUN(words_and_caller_arrive);
    RUN(only_the_spec_grants_a_call);
    RUN(the_server_runs_at_its_clients_priority);
    RUN(clients_queue_by_priority);
    RUN(a_queued_client_lends_its_priority);
    RUN(a_crash_fails_served_and_queued_clients);
    RUN(a_destroyed_server_fails_its_client);
    RUN(a_dead_client_leaves_the_queue);
    RUN(destroying_another_thread_fails_no_client);
    RUN(a_destroyed_server_thread_fails_served_and_queued_clients);
    RUN(a_server_thread_that_waits_for_calls_can_be_destroyed);
    return 0;
}
