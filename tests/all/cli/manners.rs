//! Exit codes, help, pipes and terminals.

use std::process::Stdio;

use super::{Desk, Run};

#[test]
fn wrong_arguments_exit_with_2_and_name_the_flag() {
    let desk = Desk::new();
    for (arguments, phrase) in [
        ("pick --pixel 1", "2 numbers"),
        ("pick --pixel 1,nan", "not a finite number"),
        ("pick --ray 0,0,0,0,0,0", "direction is zero"),
        ("pick --ray 0,0,0,0,0,1 --radius 3", "--radius"),
        ("pick --all --snap", "--snap"),
        ("pick --radius -1", "0 or more"),
        ("pick --clip 0,0,0,1", "normal"),
        ("pick --size 0x10", "--size"),
        ("pick --fov 180", "--fov"),
        ("pick --fov 40 --ortho 2", "--ortho"),
        ("pick --camera 0 --eye 1,2,3", "--camera"),
        ("pick squares.obj --eye 1,2,3 --target 1,2,3", "--eye"),
        ("pick squares.obj --near 0", "--near"),
        ("pick squares.obj --near 2 --far 1", "far plane"),
        ("pick --backend metal", "gpu-flat"),
        ("select", "--rect"),
        ("select --rect 0,0,1,1 --lasso 0,0,1,1,2,0", "--lasso"),
        ("select --lasso 0,0,1,1,2", "three or more"),
    ] {
        desk.run(arguments).refused(2, phrase);
    }
}

#[test]
fn a_broken_file_exits_with_1_and_one_line() {
    let desk = Desk::new().with("broken.obj", "v 0 0 0\nf 1 2 3\n");
    for (arguments, phrase) in [
        ("pick broken.obj", "broken.obj: line 2"),
        ("select missing.glb --rect 0,0,1,1", "missing.glb"),
        ("info broken.obj --json", "broken.obj: line 2"),
        ("pick --rays missing.csv", "missing.csv"),
    ] {
        let run = desk.run(arguments);
        run.refused(1, phrase);
        assert_eq!(run.stderr.lines().count(), 1, "{run:?}");
    }
}

#[test]
fn help_has_examples() {
    let desk = Desk::new();
    for command in ["", "pick", "select", "info", "adapters"] {
        assert!(desk.run(&format!("{command} --help")).answered().contains("Examples:"), "{command}");
    }
}

#[test]
fn a_closed_pipe_ends_the_command_quietly_but_the_picture_is_still_drawn() {
    let desk = Desk::new().with("rays.txt", "0.2 0 5 0 0 -1\n".repeat(2000));
    for picture in ["", "--size 9x9 --image out.png"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = desk.command(&format!("pick squares.obj --backend cpu --rays rays.txt {picture}"));
        let run = Run::from(command.stdout(writer).stderr(Stdio::piped()).output().unwrap());
        assert_eq!((run.code, &*run.stderr), (Some(0), ""));
    }
    assert!(desk.0.join("out.png").exists());
}

#[test]
fn control_characters_in_names_are_escaped_and_json_keeps_the_name() {
    let name = "Tür\u{1b}[2J\u{7f}\u{9b}\u{202e}\"\\.";
    let desk = Desk::new().with("odd.obj", format!("o {name}\nv -1 -1 0\nv 1 -1 0\nv 0 1 0\nf 1 2 3\n"));
    for question in ["pick odd.obj", "pick odd.obj --all", "select odd.obj --rect 0,0,1280,720"] {
        for form in ["", "--json"] {
            let run = desk.run(&format!("{question} --backend cpu {form}"));
            assert!(run.answered().contains("Tür"), "{run:?}");
            assert!(!run.stdout.contains(['\u{1b}', '\u{7f}', '\u{9b}', '\u{202e}']), "{run:?}");
        }
    }
    assert_eq!(desk.answer("pick odd.obj --backend cpu")["hit"]["name"], name);
}
