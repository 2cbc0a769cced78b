// Orders host data along a Hilbert curve, if its boxes are loose, so that a complete tree over it is a good one.
//
// It is a merge sort. Each thread finds where its share of a merge starts by a search (Green, McColl and Bader 2012),
// so no thread waits for another. A run is a `Sorting`, and `params.flags` names the step.

#include shared/instance
#include shared/primitive
#include shared/runs
#include update/hilbert
#include update/looseness
#include update/main
#load load_sorting Sorting upload
#load load_key SortKey work
#store store_key SortKey work

// The keys stand in one half of their room after an even number of rounds, and in the other after an odd one.
fn key_address(sorting: Sorting, round: u32, position: u32) -> u32 {
    return sorting.keys + (round % 2u * sorting.count + position) * SORT_KEY_WORDS;
}

fn key_before_round(sorting: Sorting, position: u32) -> SortKey {
    return load_key(key_address(sorting, params.level, min(position, sorting.count - 1u)));
}

// Writes the positions from `first` to `end` of the merge of two sorted runs.
fn merge(sorting: Sorting, first: u32, end: u32) {
    let width = 1u << params.level;
    let start = first / (2u * width) * (2u * width);
    let middle = min(start + width, sorting.count);
    let stop = min(middle + width, sorting.count);

    // The keys before `first` are those of the left run up to `left`, and those of the right one up to `right`.
    var left = max(first + middle, start + stop) - stop;
    var most = min(first, middle);
    while left < most {
        let tried = (left + most) / 2u;
        let rival = key_before_round(sorting, middle + first - tried - 1u);
        if precedes(rival.code, key_before_round(sorting, tried).code) { most = tried; } else { left = tried + 1u; }
    }
    var right = middle + first - left;

    var of_left = key_before_round(sorting, left);
    var of_right = key_before_round(sorting, right);
    for (var position = first;;) {
        let takes_right = left == middle || (right < stop && precedes(of_right.code, of_left.code));
        right += u32(takes_right);
        left += u32(!takes_right);
        let next = key_before_round(sorting, select(left, right, takes_right));
        var taken = of_left;
        if takes_right {
            taken = of_right;
            of_right = next;
        } else {
            of_left = next;
        }
        store_key(key_address(sorting, params.level + 1u, position), taken);
        position++;
        if position >= end { break; }
    }
}

fn first_key(sorting: Sorting, tree: Tree, position: u32) -> SortKey {
    var box = EMPTY;
    var index = position;
    if params.flags == KEY_INSTANCES {
        box = load_page_box(box_address(tree, 0u, position));
        index = index_at(tree, position, sorting.count);
    } else {
        let primitive = load_primitive(tree, load_piece(sorting.tree + TREE_WORDS), position);
        if primitive.sound { box = box_of(primitive); }
    }
    // What is skipped goes to the end.
    var code = vec3(NONE);
    if fits(box, ENDLESS) { code = hilbert_code(centre_of(box)); }
    return SortKey(code, index);
}

fn update(thread: u32) {
    let run = run_of(thread);
    let sorting = load_sorting(run.address);
    if params.flags == MEASURE { measure(sorting, load_tree(sorting.tree)); }
    if params.flags == MEASURE || load_looseness(sorting.looseness).is_due == 0u { return; }

    let first = run.offset * SORT_SHARE;
    let end = min(first + SORT_SHARE, sorting.count);
    if params.flags == MERGE {
        // In the first rounds a share spans several merges.
        let span = 2u << params.level;
        for (var start = first; start < end; start += span) { merge(sorting, start, min(start + span, end)); }
    } else if params.flags == KEEP_ORDER {
        for (var at = first; at < end; at++) { page[sorting.order + at] = key_before_round(sorting, at).index; }
        if first == 0u {
            var tree = load_tree(sorting.tree);
            tree.order = sorting.order;
            store_tree(sorting.tree, tree);
        }
    } else if params.flags == KEEP_LOOSENESS {
        store_looseness(sorting.looseness, looseness_of(load_tree(sorting.tree)));
    } else {
        let tree = load_tree(sorting.tree);
        for (var at = first; at < end; at++) { store_key(key_address(sorting, 0u, at), first_key(sorting, tree, at)); }
    }
}
