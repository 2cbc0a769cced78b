// Copies many small patches from the frame to their places. One thread a patch.

fn run(thread: u32) {
    let to_tables = (pass_step.flags & TO_TABLES) != 0u;
    // The serial advances only from its predecessor, so one upload that is lost or out of turn shows in every later pass.
    if to_tables && thread == 0u && pass_step.serial != 0u {
        tables[TABLE_SERIAL] = select(NONE, pass_step.serial, tables[TABLE_SERIAL] + 1u == pass_step.serial);
    }
    if thread >= pass_step.job_count { return; }

    let job = pass_step.jobs + 3u * thread;
    let origin = frame[job];
    let destination = frame[job + 1u];
    let words = frame[job + 2u];
    for (var word = 0u; word < words; word++) {
        let value = frame[origin + word];
        if to_tables { tables[destination + word] = value; } else { page[destination + word] = value; }
    }
}
