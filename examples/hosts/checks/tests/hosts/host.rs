//! What the checks ask of every host.

use crate::picture::{Kind, Picture, Pixel, distance};
use crate::process::wait_for;

pub const CUBES: [Kind; 4] = [Kind::Purple, Kind::Teal, Kind::Blue, Kind::Red];

#[derive(Clone, Copy)]
pub enum Button {
    Left,
    /// The one that turns the camera.
    Turning,
}

pub trait Host {
    /// Physical pixels to a logical one.
    fn scale(&self) -> i32;
    /// How many logical pixels beside an object still pick it.
    fn reach(&self) -> i32;
    fn picture(&mut self) -> Picture;
    /// Fields such as `over NAME at X, Y` and `selected NAME`, with ` | ` between them.
    fn status(&mut self) -> String;
    fn move_to(&mut self, pixel: Pixel);
    fn set_button(&mut self, button: Button, is_down: bool);
    fn click(&mut self);

    /// Waits for a field of the status that begins and ends so, and returns its middle.
    #[track_caller]
    fn field(&mut self, start: &str, end: &str) -> String {
        wait_for(|| {
            let status = self.status();
            let middle = status.split(" | ").find_map(|field| field.strip_prefix(start)?.strip_suffix(end));
            middle.map(String::from).ok_or(format!("no \"{start}…{end}\" in \"{status}\""))
        })
    }

    #[track_caller]
    fn expect_selected(&mut self, names: &str) {
        wait_for(|| match self.field("selected ", "") {
            found if found == names => Ok(()),
            found => Err(format!("{found} is selected, not {names}")),
        });
    }

    /// What the host picks at a pixel. The first answer for that pixel counts, and no later one.
    #[track_caller]
    fn hover(&mut self, [x, y]: Pixel) -> String {
        // An answer for the pixel beside it comes first, so that an old one for this pixel cannot pass as new.
        let end = format!(" at {}, {}", x / self.scale(), y / self.scale());
        if self.status().split(" | ").any(|field| field.ends_with(&end)) {
            self.hover([x + self.scale(), y]);
        }
        self.move_to([x, y]);
        self.field("over ", &end)
    }

    fn drag(&mut self, button: Button, path: &[Pixel]) {
        self.hover(path[0]);
        self.set_button(button, true);
        for &pixel in &path[1..] {
            self.hover(pixel);
        }
        self.set_button(button, false);
    }

    /// Waits for a picture that has something, and that the next one repeats.
    #[track_caller]
    fn picture_where(&mut self, what: &str, has_it: impl Fn(&Picture) -> bool) -> Picture {
        let mut previous = None;
        wait_for(|| {
            let picture = self.picture();
            if previous.as_ref() == Some(&picture) && has_it(&picture) {
                return Ok(picture);
            }
            previous = Some(picture);
            Err(format!("a picture with {what}"))
        })
    }

    fn first_picture(&mut self) -> Picture {
        self.picture_where("the scene", |picture| CUBES.iter().all(|&kind| picture.pixels_of(kind).nth(99).is_some()))
    }

    /// Turns the camera, and returns the new picture.
    fn turn(&mut self, before: &Picture) -> Picture {
        let [x, y] = before.size.map(|length| length / 2 / self.scale());
        self.drag(Button::Turning, &[0, 20, 70, 120].map(|step| [x + step, y].map(|axis| axis * self.scale())));
        self.picture_where("the camera turned", |after| {
            let moved = before.pixels_of(Kind::Red).filter(|&pixel| after.kind(pixel) != Some(Kind::Red));
            moved.count() > before.pixels_of(Kind::Red).count() / 3
        })
    }

    /// The pixel nearest to a place that surely shows a kind. From outside, that is two pixels within its outline.
    fn probe(&self, picture: &Picture, kind: Kind, near: Pixel) -> Pixel {
        let reach = if kind == Kind::Nothing { self.reach() * self.scale() } else { 0 };
        let mut best = (i32::MAX, near);
        for pixel in picture.pixels_of(kind) {
            let away = (pixel[0] - near[0]).pow(2) + (pixel[1] - near[1]).pow(2);
            let is_logical = pixel[0] % self.scale() == 0 && pixel[1] % self.scale() == 0;
            if away < best.0 && is_logical && picture.is_amid(kind, pixel, 2 + reach) {
                best = (away, pixel);
            }
        }
        assert!(best.0 < i32::MAX, "nothing is drawn as {kind:?}");
        best.1
    }

    /// Hovers a pixel, and returns the name of what is there.
    #[track_caller]
    fn expect_at(&mut self, pixel: Pixel, kind: Kind) -> String {
        let name = self.hover(pixel);
        let first_word = name.split(' ').next().unwrap();
        assert!(first_word.eq_ignore_ascii_case(&format!("{kind:?}")), "{pixel:?} shows {kind:?}, but picks {name}");
        name
    }

    /// Holds picks against the picture on both sides of outlines: each kind where it comes nearest to each corner of
    /// the window, and the background just beside it there.
    fn expect_picks_as_drawn(&mut self, picture: &Picture, kinds: &[Kind]) {
        let [width, height] = picture.size;
        for corner in [[0, 0], [width, 0], [0, height], [width, height]] {
            let probes: Vec<_> = kinds.iter().map(|&kind| (self.probe(picture, kind, corner), kind)).collect();
            for &(pixel, kind) in &probes {
                self.expect_at(pixel, kind);
            }
            let (outermost, _) = probes.into_iter().min_by_key(|&(pixel, _)| distance(pixel, corner)).unwrap();
            self.expect_at(self.probe(picture, Kind::Nothing, outermost), Kind::Nothing);
        }
    }

    /// A hue names only a kind. That the very object under the pointer turns orange shows which instance was picked.
    fn expect_click_selects(&mut self, picture: &Picture, kind: Kind, near: Pixel) -> Pixel {
        let pixel = self.probe(picture, kind, near);
        let name = self.expect_at(pixel, kind);
        self.click();
        self.expect_selected(&name);
        self.expect_at(self.probe(picture, Kind::Nothing, [picture.size[0] / 2, 0]), Kind::Nothing);
        self.picture_where("the selection", |picture| picture.kind(pixel) == Some(Kind::Selected));
        pixel
    }

    /// The whole round for a view full of cubes: hover, highlight, click, corners, and the same from another side.
    fn expect_field_of_cubes_works(&mut self) {
        let start = self.first_picture();
        start.save("start");
        self.expect_picks_as_drawn(&start, &CUBES);

        let pixel = self.probe(&start, Kind::Teal, start.size.map(|length| length / 2));
        self.hover(pixel);
        self.picture_where("a highlight", |picture| picture.brightness(pixel) > start.brightness(pixel) + 40);

        let turned = self.turn(&start);
        turned.save("turned");
        self.expect_picks_as_drawn(&turned, &CUBES);

        let corner = turned.size;
        let kind = CUBES.into_iter().min_by_key(|&kind| distance(self.probe(&turned, kind, corner), corner)).unwrap();
        let pixel = self.expect_click_selects(&turned, kind, corner);
        assert!(distance(pixel, corner) < 50 * self.scale(), "{pixel:?} is not near the corner");
        self.picture().save("selected");

        self.hover(self.probe(&turned, Kind::Nothing, pixel));
        self.click();
        self.expect_selected("nothing");
    }
}
