/*
 * A flat space and a hostile pager: kernel/memory/flat.c, with one step for each access that
 * another core can see. On each of two cores a thread runs the program, or reaches the pager by any
 * route, and the pager makes any call. The constructor stops the component and empties the
 * space.
 *
 * shootdown.pml shows that a shootdown works, so here it is one step.
 */

mtype = {
    nothing,
    checking_floor, checking_depth, checking_flatness, checking_range, checking_move_target,
    checking_source, marking_borrowed, moving_mark, locking_space, forgetting_before_freeing,
    holding_shared_frame, awaiting_pagers
};

#include "mutation.pml"

bit acts_for_its_caller = 1, library_os_is_untouched = 1, borrows_only_from_file = 1;
bit file_is_never_writable = 1, quota_holds = 1, no_free_frame_is_reachable = 1;
bit stop_leaves_nothing = 1;

/* Addresses. The program has the first two. */
#define LIBRARY_OS 2
#define FILE_AREA 3

/* Frames. The space's own pool pays for the first two, but its quota is less. */
#define POOL_FRAMES 2
#define QUOTA 1
#define LIBRARY_FRAME 3
#define FILE_FRAME 4

/* An entry is 0, or a frame with these. */
#define WRITABLE 8
#define BORROWED 16
#define FRAME(entry) ((entry) & 7)
#define CHECKED(entry) ((entry) & BORROWED -> (entry) & ~WRITABLE : (entry))
#define IS_IN_POOL(entry) (FRAME(entry) >= 1 && FRAME(entry) <= POOL_FRAMES)
#define IS_FREE(entry) (IS_IN_POOL(entry) && !references[FRAME(entry)])

byte entries[4], references[POOL_FRAMES + 1], taken;
bit is_locked, is_stopped;

/* How a thread has come to the pager. */
#define IN_PROGRAM 0
#define FROM_FLAT 1
#define FROM_NATIVE 2        /* through the kernel */
#define BY_GATE_FOR_FLAT 3   /* from a native server that the flat component has called */
#define OWN_THREAD 4         /* the kernel's record of a call is stale */

typedef Core { byte route; byte tlb[2]; byte removed };
Core cores[2];

#define ME cores[self]
#define IS_ADMITTED \
    (ME.route == FROM_FLAT || ME.route == FROM_NATIVE && !KEPT(checking_flatness) || \
     ME.route == BY_GATE_FOR_FLAT && !KEPT(checking_depth) || \
     ME.route == OWN_THREAD && !KEPT(checking_floor))

inline set_entry(address, entry)
{
    REQUIRE(library_os_is_untouched, address < LIBRARY_OS);
    entries[address] = CHECKED(entry)
}

inline release(entry)
{
    if
    :: IS_IN_POOL(entry) ->
        references[FRAME(entry)]--;
        taken = taken - !references[FRAME(entry)]
    :: else
    fi
}

inline fill()
{
    d_step { old = entries[at] };
    if
    :: (!old || old & BORROWED) && taken < QUOTA ->
        d_step {
            taken++;
            REQUIRE(quota_holds, taken <= QUOTA);
            new = (references[1] -> 2 : 1);
            references[new] = 1
        };
        d_step { ME.removed = entries[at]; set_entry(at, (new | access)) }
    :: else
    fi
}

inline borrow()
{
    if
    :: !entries[at] && (other == FILE_AREA || other == LIBRARY_OS && !KEPT(checking_source)) ->
        d_step {
            REQUIRE(borrows_only_from_file, other == FILE_AREA);
            new = FRAME(entries[other]) | access | (KEPT(marking_borrowed) -> BORROWED : 0);
            set_entry(at, new)
        }
    :: else
    fi
}

inline protect()
{
    d_step { old = entries[at] };
    if
    :: old -> d_step { set_entry(at, (old & ~WRITABLE | access)) }
    :: else
    fi
}

inline unmap()
{
    d_step { old = entries[at] };
    if
    :: old -> d_step { ME.removed = old; set_entry(at, 0) }
    :: else
    fi
}

inline move()
{
    d_step { old = entries[at] };
    if
    :: old && (other < LIBRARY_OS || !KEPT(checking_move_target)) &&
       (!entries[other] || other >= LIBRARY_OS) ->
        d_step {
            if
            :: IS_IN_POOL(old) && KEPT(holding_shared_frame) -> references[FRAME(old)]++
            :: else
            fi;
            new = (KEPT(moving_mark) -> old : old & ~BORROWED);
            set_entry(other, new)
        };
        unmap()
    :: else
    fi
}

inline forget_if(is_now)
{
    d_step {
        if
        :: (is_now) && at < LIBRARY_OS -> cores[0].tlb[at] = 0; cores[1].tlb[at] = 0
        :: else
        fi
    }
}

/* The change is finished once the lock is free again. */
inline system_call()
{
    d_step {
        !is_locked || !KEPT(locking_space) -> is_locked = true;
        REQUIRE(acts_for_its_caller, ME.route == FROM_FLAT)
    };
    if
    :: fill()
    :: atomic { select(other : LIBRARY_OS .. FILE_AREA) }; borrow()
    :: protect()
    :: unmap()
    :: atomic { select(other : 0 .. LIBRARY_OS) }; move()
    fi;
    d_step { is_locked = false; old = 0; new = 0; other = 0; access = 0 };
    forget_if(KEPT(forgetting_before_freeing));
    d_step { release(ME.removed); ME.removed = 0 };
    forget_if(!KEPT(forgetting_before_freeing));
    at = 0
}

inline touch(address)
{
    ME.tlb[address] = (ME.tlb[address] -> ME.tlb[address] : entries[address]);
    REQUIRE(no_free_frame_is_reachable, !IS_FREE(ME.tlb[address]));
    REQUIRE(file_is_never_writable,
            FRAME(ME.tlb[address]) != FILE_FRAME || !(ME.tlb[address] & WRITABLE))
}

proctype core(bit self)
{
    byte at, other, access, old, new;

end:
    do
    :: d_step { ME.route == IN_PROGRAM && !is_stopped -> touch(0); touch(1) }
    :: d_step { ME.route == IN_PROGRAM && !is_stopped -> ME.route = FROM_FLAT }
    :: atomic { ME.route == IN_PROGRAM && self == 0 -> select(at : FROM_NATIVE .. OWN_THREAD);
                ME.route = at; at = 0 }
    :: d_step { ME.route != IN_PROGRAM -> ME.route = IN_PROGRAM }
    :: atomic {
           IS_ADMITTED ->
           select(at : 0 .. LIBRARY_OS);
           at = (at == LIBRARY_OS && KEPT(checking_range) -> 0 : at);
           if
           :: access = WRITABLE
           :: access = 0
           fi
       };
       system_call()
    od
}

/* flat_unload of constructor/build/flat.c. */
proctype constructor()
{
    is_stopped = true;
    cores[0].route != FROM_FLAT && cores[1].route != FROM_FLAT || !KEPT(awaiting_pagers);
    d_step { !is_locked -> release(entries[0]); entries[0] = 0 };
    d_step { !is_locked -> release(entries[1]); entries[1] = 0 };
    REQUIRE(stop_leaves_nothing, !taken && !entries[0] && !entries[1])
}

init
{
    atomic {
        CHOOSE_MUTANT;
        entries[LIBRARY_OS] = LIBRARY_FRAME | WRITABLE;
        entries[FILE_AREA] = FILE_FRAME;
        run core(0);
        run core(1);
        run constructor()
    }
}
