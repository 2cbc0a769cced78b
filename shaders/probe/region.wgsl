// A region gathers evidence: that some of an instance touches it, and that some spills out of it.
//
// A box that lies wholly in or out is evidence by itself, and ends the descent. Only the primitives on the border go to
// the CPU. Each instance has a mark of two bits for what is known, so that nothing is looked for twice.

#include probe/volume
#include shared/record

struct Mark {
    address: u32,
    shift: u32,
}

fn mark_of(probe: Probe, instance: u32) -> Mark {
    let index = page_of(instance) * params.page_instances + address_of(instance) / INSTANCE_WORDS;
    return Mark(params.marks + probe.marks + index / 16u, 2u * (index % 16u));
}

// The evidence that could still change whether an instance is selected.
fn wanted_of(probe: Probe, instance: u32) -> u32 {
    let mark = mark_of(probe, instance);
    let known = (load_word(mark.address) >> mark.shift) & (TOUCHES | SPILLS);
    return select(select(TOUCHES, TOUCHES | SPILLS, (probe.flags & INSIDE) != 0u) & ~known, 0u, (known & SPILLS) != 0u);
}

#if !RESOLVES
fn region_visits_box(visit: Visit, item: Item, position: u32, verdict: Verdict) -> f32 {
    if (verdict.possible & wanted_of(visit.probe, item.instance)) == 0u { return HUGE; }
    // Where it matters which primitive the evidence comes from, the instance is never marked.
    let detailed = (visit.probe.flags & WITH_PRIMITIVES) != 0u || visit.piece.parts != NONE;
    // Which primitives of a range are sound, the CPU knows only of its own meshes.
    let is_settled = verdict.possible != (TOUCHES | SPILLS) && verdict.is_uncut && !(detailed && visit.piece.format != LEAVES);
    if !is_settled { return 0.0; }

    var news = verdict.possible;
    if !detailed {
        let mark = mark_of(visit.probe, item.instance);
        news &= ~(atomicOr(&atomics.words[mark.address], news << mark.shift) >> mark.shift);
    }
    if news != 0u {
        var range = position + vec2(0u, 1u);
        if position == NONE { range = leaves_under(visit.tree, item.link) * WIDTH; }
        let flags = news | ((range.y - range.x) << COUNT_SHIFT);
        report(Record(item.probe, flags, 0u, visit.instance.slot, visit.instance.index, visit.piece.first + range.x));
    }
    return HUGE;
}
#endif
