//! `--image`.

use super::{Desk, FROM_ABOVE, backends};

/// A picture of 100 by 100 pixels.
struct Picture(Vec<u8>);

impl Picture {
    fn of(desk: &Desk, arguments: &str) -> Self {
        desk.run(&format!("{arguments} {FROM_ABOVE} --image out.png")).answered();
        let file = std::fs::read(desk.0.join("out.png")).unwrap();
        let mut reader = png::Decoder::new(std::io::Cursor::new(file)).read_info().unwrap();
        assert_eq!(reader.info().size(), (100, 100));
        let mut bytes = vec![0; 3 * 100 * 100];
        reader.next_frame(&mut bytes).unwrap();
        Self(bytes)
    }

    fn at(&self, x: usize, y: usize) -> &'static str {
        match self.0.as_chunks().0[100 * y + x] {
            [230..=255, 230..=255, 230..=255] => "mark",
            [200..=255, _, 0..100] => "highlight",
            [0..80, 0..80, 0..90] => "background",
            _ => "object",
        }
    }
}

#[test]
fn the_picked_object_is_highlighted_and_the_cursor_marked() {
    for backend in backends() {
        let picture = Picture::of(&Desk::new(), &format!("pick squares.obj --pixel 50.5,50.5 --backend {backend}"));
        let found = [(43, 43), (75, 43), (10, 10), (50, 50), (50, 35)].map(|(x, y)| picture.at(x, y));
        assert_eq!(found, ["highlight", "object", "background", "mark", "mark"], "{backend}");
    }
}

#[test]
fn a_selection_shows_its_region_and_the_sections() {
    let picture = Picture::of(&Desk::new(), "select squares.obj --rect 65.5,20,90,80 --clip 0,1,0,0 --backend cpu");
    let found = [(43, 43), (75, 43), (75, 55), (65, 30)].map(|(x, y)| picture.at(x, y));
    assert_eq!(found, ["object", "highlight", "background", "mark"]);
}

#[test]
fn lines_and_points_are_drawn_unless_hidden_or_cut_away() {
    let wires = "o Wire\nv -9 0.05 -1\nv 9 0.05 -1\nl -2 -1\no Dot\nv 0 3 0\np -1\n";
    let desk = Desk::new().with("wires.obj", format!("{}{wires}", super::SQUARES));
    let picture = Picture::of(&desk, "pick wires.obj --pixel 25,50 --radius 2 --clip -1,0,0,4 --backend cpu");
    let found = [(1, 49), (50, 49), (85, 49), (95, 49), (50, 20)].map(|(x, y)| picture.at(x, y));
    assert_eq!(found, ["highlight", "object", "highlight", "background", "object"]);
}

#[test]
fn a_picture_that_cannot_be_made_is_refused() {
    let desk = Desk::new();
    desk.run("pick --image squares.obj").refused(2, ".png");
    desk.run("pick --image out.png --size 9000x9000").refused(2, "8192");
    let run = desk.run("pick squares.obj --backend cpu --size 9x9 --image nowhere/out.png");
    assert_eq!(run.says("nowhere/out.png").code, Some(1));
}
