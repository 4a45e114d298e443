"""Who may switch to which thread, with protected and with direct dispatch."""

from tests.gates.gate_code import ABI
from tests.gates.play import Play
from tests.gates.stage import make_stage
from tests.gates.steps import call, leap, read_word, sleep_until, system_call
from tests.gates.transcript import outline

REFUSED = ABI["KERNEL_BAD_CAPABILITY"]


def test_only_the_scheduler_dispatches(either_dispatch):
    """A watcher raises an alarm if its sleep ends early."""
    stage = either_dispatch
    play, sibling, client = Play(stage, [stage["twin"]]), stage["sibling"], stage["client"]
    for actor, sleeper in [(sibling, "twin"), (sibling, "victim"), (client, "victim")]:
        state = {"rdi": stage[sleeper].thread, "rsi": actor["landing"]}
        play.scene().main(
            actor,
            leap(actor, ABI["DISPATCH_GATE_ADDRESS"], **state),
            system_call(actor, "SYS_DISPATCH", **state),
            leap(actor, ABI["DIRECT_DISPATCH_ADDRESS"], **state),
        )
    play.run()
    for scene in play.scenes:
        assert [event.kind for event in scene.events] == ["landed", "landed", "fault"]
        by_gate, by_kernel, direct = scene.events
        assert (by_gate.status, by_kernel.status) == (REFUSED, REFUSED)
        assert by_gate["thread"] == by_kernel["thread"] == stage[direct.actor].thread
        assert "denied by its protection key" in direct.text


def statuses_of_dispatches(stage, threads, beforehand=(), afterwards=(), **options):
    play, director = Play(stage), stage["director"]
    dispatches = [call(director, "insider_dispatch", thread) for thread in threads]
    play.scene().at_cue = [*beforehand, *dispatches, *afterwards]
    return [event.status for event in play.run(**options)]


def test_a_thread_beyond_the_table_is_refused(either_dispatch):
    sleeper = either_dispatch["victim"].thread
    wraps = (1 << 32) // ABI.sizes["dcb"]
    count = either_dispatch.ids["threads"]
    for threads in ([1 << 32 | sleeper], [wraps + sleeper, count, -1]):
        assert statuses_of_dispatches(either_dispatch, threads) == [REFUSED] * len(threads)


def test_a_revoked_thread_is_refused(either_dispatch):
    assert_a_revoked_thread_is_refused(either_dispatch)


def assert_a_revoked_thread_is_refused(stage, **options):
    director, sleeper = stage["director"], stage["victim"].thread
    statuses = statuses_of_dispatches(
        stage,
        [sleeper, 0, sleeper + 16],
        beforehand=[call(director, "control_revoke_thread", sleeper, expect=0)],
        afterwards=[call(director, "control_delegate_thread", sleeper, expect=0)],
        **options,
    )
    assert statuses == [REFUSED] * 3


def test_a_thread_without_a_context_in_its_dcb_is_left_to_the_kernel(either_dispatch):
    """The running thread is one; so is each new thread that the play starts."""
    assert statuses_of_dispatches(either_dispatch, [either_dispatch["director"].thread]) == [0]


def test_siblings_take_turns_and_each_sees_only_itself(either_dispatch):
    stage = either_dispatch
    play, twin, sibling = Play(stage), stage["twin"], stage["sibling"]
    assert (twin.key, twin["canary"]) == (sibling.key, sibling["canary"])
    scene = play.scene()
    for actor, other in [(twin, sibling), (sibling, twin)]:
        turn = [call(actor, "sched_yield_now", expect=0), read_word(actor, other["canary"])]
        stack = (actor.key << ABI["KEY_SHIFT"]) + ABI["STACK_AREA"]
        others_stack = stack + (other.thread + 1) * ABI["STACK_STRIDE"] - 8
        scene.main(actor, sleep_until(actor, scene.cue), *turn * 3, read_word(actor, others_stack))
    events = play.run()
    assert [event.kind for event in events].count("fault") == 2
    looks = [event for event in events if event.kind == "landed"]
    assert outline(looks) == outline(looks[:2]) * 3 and looks[0].actor != looks[1].actor
    for event in looks:
        assert event["rax"] == 0x0101010101010101 * (ABI["CANARY_BYTE"] + stage[event.actor].id)


def test_direct_dispatch_defers_to_the_kernel_unless_the_scb_names_its_caller():
    assert_direct_dispatch_looks_at_the_scb(make_stage(dispatch="direct"))


def assert_direct_dispatch_looks_at_the_scb(stage):
    play, director, client = Play(stage), stage["director"], stage["client"]
    field = ABI["SCBS_ADDRESS"] + ABI.fields["scb"]["scheduler"][0]
    count = system_call(
        director, "SYS_COUNTER_READ", rdi=ABI["SLOT_COUNTERS"], rsi=ABI["COUNTER_DISPATCHES"]
    )
    volley = call(director, "insider_volley", client.thread, expect=0)
    for scheduler in (1 << 32 | stage["sched"].id, 0):
        scene = play.scene()
        scene.main(client, call(client, "insider_follow"))
        corrupt = call(director, "insider_corrupt", field, scheduler, 8, expect=0)
        scene.at_cue = [corrupt, count, volley, count]
    play.run()
    assert [scene.events[1]["rax"] - scene.events[0]["rax"] for scene in play.scenes] == [0, 2]
