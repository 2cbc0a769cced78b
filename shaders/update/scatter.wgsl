// Copies many small patches from the upload to their places. One thread a patch.

#include update/main
#load load_patch Patch upload

fn update(thread: u32) {
    let to_tables = (params.flags & TO_TABLES) != 0u;
    // The serial advances only from its predecessor, so one upload that is lost or out of turn shows in every later pass.
    if to_tables && thread == 0u && params.serial != 0u {
        tables[TABLE_SERIAL] = select(NONE, params.serial, tables[TABLE_SERIAL] + 1u == params.serial);
    }
    if thread >= params.patch_count { return; }

    let own = load_patch(params.patches + thread * PATCH_WORDS);
    for (var word = 0u; word < own.words; word++) {
        let value = upload[own.source + word];
        let at = own.destination + word * own.gap;
        if to_tables { tables[at] = value; } else { page[at] = value; }
    }
}
