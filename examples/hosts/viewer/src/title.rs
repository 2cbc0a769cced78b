//! The window's title: which picker is on, what it costs, and what it found.

use raypick::{Answer, Radius, SelectMode};

use crate::picking::Picking;
use crate::screen::Screen;
use crate::tool::Tool;
use crate::world::World;

pub fn compose(
    screen: &Screen,
    world: &World,
    picking: &Picking,
    tool: &Tool,
    mode: SelectMode,
    hovered: Option<&Answer<Radius>>,
) -> String {
    let picker = match (picking.uses_gpu, screen.is_software) {
        (true, false) => "GPU picker",
        (true, true) => "GPU picker (software adapter)",
        (false, _) => "CPU picker (cannot see the flag)",
    };
    let [latency, host_time] = [picking.latency, picking.host_time].map(|time| time.as_secs_f64() * 1e3);
    let mut fields = vec![picker.into(), format!("latency {latency:.2} ms, host {host_time:.2} ms")];
    if let Some(answer) = hovered {
        let [x, y] = answer.query.cursor();
        fields.push(format!("over {} at {x:.0}, {y:.0}", answer.value.map_or("nothing", |hit| world.name(hit.tag))));
    }
    let selected = match world.selected.len() {
        0 => "nothing".into(),
        1..=5 => world.selected.iter().map(|&tag| world.name(tag)).collect::<Vec<_>>().join(", "),
        count => format!("{count} objects"),
    };
    fields.extend([format!("selected {selected}"), format!("mode {mode:?}")]);
    match tool {
        Tool::Select(_) => {}
        Tool::Ruler(ruler) => fields.push(ruler.length().map_or("ruler".into(), |length| format!("ruler {length:.3}"))),
        Tool::Brush(brush) => fields.push(format!("brush {} dabs", brush.dabs)),
    }
    if !world.wind.is_blowing {
        fields.push("paused".into());
    }
    fields.join(" | ")
}
