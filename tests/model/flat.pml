/*
 * A hostile flat component that pages itself: kernel/memory/flat.c, with one step for each access
 * that another core can see. On each of two cores a thread touches its pages, or makes a paging
 * call. The first stays in root 0 and makes most calls. The second changes roots, and fills and
 * unmaps the page of root 1. The constructor stops the component and clears the space.
 *
 * shootdown.pml shows that a shootdown works, so here it is one step, and a switch empties the TLB.
 */

mtype = {
    nothing,
    checking_range, checking_source, marking_borrowed, passing_mark_on, checking_payer,
    locking_space, forgetting_before_freeing, forgetting_in_all_roots, holding_shared_frame,
    holding_root, counting_roots_pages, leaving_root_under_lock, awaiting_threads
};

#include "mutation.pml"

bit library_os_is_untouched = 1, borrows_only_what_lasts = 1, file_is_never_writable = 1;
bit no_free_frame_is_reachable = 1, no_dropped_root_is_loaded = 1, stop_leaves_nothing = 1;

/* Places. Page n is root n's own, and all roots show the others. */
#define OWN_AREA 2
#define HEAP_AREA 3
#define FILE_AREA 4

/* Frames. The space's own pool has the first two. */
#define POOL_FRAMES 2
#define HEAP_FRAME 3
#define FILE_FRAME 4

/* An entry is 0, or a frame with these. */
#define WRITABLE 8
#define BORROWED 16
#define FRAME(entry) ((entry) & 7)
#define CHECKED(entry) ((entry) & BORROWED -> (entry) & ~WRITABLE : (entry))
#define IS_IN_POOL(entry) (FRAME(entry) >= 1 && FRAME(entry) <= POOL_FRAMES)
#define IS_FREE(entry) (IS_IN_POOL(entry) && !references[FRAME(entry)])

byte entries[FILE_AREA + 1], references[POOL_FRAMES + 1];
bit is_locked, is_stopped, has_root_1;

/* Its TLB has the page of its loaded root, and that of the own area. */
typedef Core { bit root; bit loaded; bit is_in_kernel; byte tlb[2]; byte removed };
Core cores[2];

#define ME cores[self]
#define EXISTS(place) ((place) != 1 || has_root_1)

inline set_entry(place, entry)
{
    REQUIRE(library_os_is_untouched, place <= OWN_AREA);
    REQUIRE(file_is_never_writable, FRAME(entry) != FILE_FRAME || !(CHECKED(entry) & WRITABLE));
    entries[place] = CHECKED(entry)
}

inline release(entry)
{
    if
    :: IS_IN_POOL(entry) -> references[FRAME(entry)]--
    :: else
    fi
}

#define KEEPS_FRAME \
    (old && (!(old & BORROWED) || \
             (IS_IN_POOL(old) -> references[FRAME(old)] == 1 : !KEPT(checking_payer))))

inline fill()
{
    atomic {
        old = entries[at];
        if
        :: KEEPS_FRAME -> old = FRAME(old) | WRITABLE; set_entry(at, old); old = 0
        :: !KEEPS_FRAME && (!references[1] || !references[2]) ->
            old = (references[1] -> 2 : 1);
            references[old] = 1
        :: else -> old = 0
        fi
    };
    d_step {
        if
        :: old -> ME.removed = entries[at]; old = old | WRITABLE; set_entry(at, old)
        :: else
        fi
    }
}

/* It always asks for a writable alias. */
inline share(source)
{
    d_step {
        if
        :: EXISTS(source) && entries[source] && !entries[at] &&
           (source != HEAP_AREA || !KEPT(checking_source)) ->
            REQUIRE(borrows_only_what_lasts, source != HEAP_AREA);
            old = FRAME(entries[source]) | WRITABLE;
            old = old | (KEPT(passing_mark_on) -> entries[source] & BORROWED : 0);
            old = old | (source == FILE_AREA && KEPT(marking_borrowed) -> BORROWED : 0);
            if
            :: IS_IN_POOL(old) && KEPT(holding_shared_frame) -> references[FRAME(old)]++
            :: else
            fi;
            set_entry(at, old)
        :: else
        fi
    }
}

inline protect(bits)
{
    d_step {
        if
        :: entries[at] -> old = entries[at] | bits; set_entry(at, old)
        :: else
        fi
    }
}

inline load_root()
{
    if
    :: ME.loaded != ME.root -> ME.loaded = ME.root; ME.tlb[0] = 0; ME.tlb[1] = 0
    :: else
    fi
}

inline enter()
{
    d_step {
        ME.root = at;
        if
        :: KEPT(leaving_root_under_lock) -> load_root()
        :: else
        fi
    }
}

inline add_or_drop_root()
{
    d_step {
        if
        :: (!entries[1] || !KEPT(counting_roots_pages)) &&
           (!cores[0].root && !cores[1].root || !KEPT(holding_root)) ->
            has_root_1 = !has_root_1;
            REQUIRE(no_dropped_root_is_loaded, !cores[0].loaded && !cores[1].loaded)
        :: else
        fi
    }
}

inline forget_on(core)
{
    if
    :: at == cores[core].loaded -> cores[core].tlb[0] = 0
    :: at == OWN_AREA && (KEPT(forgetting_in_all_roots) || cores[core].loaded == ME.loaded) ->
        cores[core].tlb[1] = 0
    :: else
    fi
}

inline forget_if(is_now)
{
    if
    :: (is_now) && ME.removed -> forget_on(0); forget_on(1)
    :: else
    fi
}

/* The change is finished once the lock is free again. */
inline system_call()
{
    if
    :: atomic { self == 0 || at == 1 -> fill() }
    :: atomic { self == 0 && at == 1 -> share(0) }
    :: atomic { self == 0 && at == 1 -> share(OWN_AREA) }
    :: atomic { self == 0 && at == 0 -> share(HEAP_AREA) }
    :: atomic { self == 0 && at == 0 -> share(FILE_AREA) }
    :: atomic { self == 0 && at == 0 -> protect(WRITABLE) }
    :: atomic { self == 0 && at == 0 -> protect(BORROWED) }
    :: d_step { self == 0 || at == 1 -> ME.removed = entries[at]; set_entry(at, 0) }
    :: atomic { self == 1 && at < OWN_AREA -> enter() }
    :: atomic { self == 0 && at == 0 -> add_or_drop_root() }
    :: skip
    fi;
    d_step { is_locked = false; old = 0; at = (ME.removed -> at : 0) };
    d_step { forget_if(KEPT(forgetting_before_freeing)) };
    d_step { release(ME.removed) };
    d_step {
        forget_if(!KEPT(forgetting_before_freeing));
        load_root();
        at = 0;
        ME.removed = 0;
        ME.is_in_kernel = false
    }
}

inline touch(slot, place)
{
    ME.tlb[slot] = (ME.tlb[slot] -> ME.tlb[slot] : FRAME(entries[place]));
    REQUIRE(no_free_frame_is_reachable, !IS_FREE(ME.tlb[slot]))
}

proctype core(bit self)
{
    byte at, old;

end:
    do
    :: d_step { !is_stopped -> touch(0, ME.loaded); touch(1, OWN_AREA) }
    :: atomic {
           !is_stopped && (!is_locked || !KEPT(locking_space)) ->
           is_locked = true;
           ME.is_in_kernel = true;
           select(at : 0 .. HEAP_AREA);
           at = (!EXISTS(at) || at == HEAP_AREA && KEPT(checking_range) -> 0 : at)
       };
       system_call()
    od
}

/* flat_unload of constructor/build/flat.c. It finds pages only through roots. */
proctype constructor()
{
    is_stopped = true;
    d_step {
        !cores[0].is_in_kernel && !cores[1].is_in_kernel || !KEPT(awaiting_threads) ->
        release(entries[0]);
        release(entries[OWN_AREA]);
        if
        :: has_root_1 -> release(entries[1])
        :: else
        fi;
        REQUIRE(stop_leaves_nothing, !references[1] && !references[2])
    }
}

init
{
    atomic {
        CHOOSE_MUTANT;
        entries[HEAP_AREA] = HEAP_FRAME | WRITABLE;
        entries[FILE_AREA] = FILE_FRAME;
        run core(0);
        run core(1);
        run constructor()
    }
}
