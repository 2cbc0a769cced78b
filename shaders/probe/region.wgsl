// A region gathers evidence: that some of an instance touches it, and that some spills out of it.
//
// A box that lies wholly in or out is evidence by itself, and ends the descent. Each instance has a note of two bits for
// what is known, so that nothing is looked for twice. Of a mesh on the border that the CPU has too, only its name goes back.

#include probe/volume
#include shared/record

struct Note {
    address: u32,
    shift: u32,
}

fn note_of(probe: Probe, instance: u32) -> Note {
    let index = page_of(instance) * params.page_instances + address_of(instance) / INSTANCE_WORDS;
    return Note(params.notes + probe.notes + index / 16u, 2u * (index % 16u));
}

// The evidence that could still change whether an instance is selected.
fn wanted_of(probe: Probe, instance: u32) -> u32 {
    let note = note_of(probe, instance);
    let known = (load_word(note.address) >> note.shift) & (TOUCHES | SPILLS);
    return select(select(TOUCHES, TOUCHES | SPILLS, (probe.flags & INSIDE) != 0u) & ~known, 0u, (known & SPILLS) != 0u);
}

#if !RESOLVES
// For a box that is still open, returns the evidence that each of its primitives gives, or 0 if they may differ.
fn region_visits_box(visit: Visit, item: Item, verdict: Verdict) -> f32 {
    if (verdict.possible & wanted_of(visit.probe, item.instance)) == 0u { return HUGE; }
    if verdict.possible == (TOUCHES | SPILLS) || !verdict.is_uncut || (visit.probe.flags & CPU_JUDGES_EACH) != 0u { return 0.0; }
    // Where it matters which primitive the evidence comes from, the instance is given no note.
    let lists_it = (visit.probe.flags & WITH_PRIMITIVES) != 0u && verdict.possible == TOUCHES;
    if lists_it || visit.piece.parts != NONE { return f32(verdict.possible); }

    let note = note_of(visit.probe, item.instance);
    let news = verdict.possible & ~(atomicOr(&atomics.words[note.address], verdict.possible << note.shift) >> note.shift);
    if news != 0u { report(Record(item.probe, news, 0u, visit.instance.slot, visit.instance.index, 0u)); }
    return HUGE;
}
#endif
