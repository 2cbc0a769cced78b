//! The page, served on localhost and opened in headless Chromium through WebDriver.

use std::os::unix::fs::MetadataExt;
use std::process::Command;

use base64::prelude::*;
use serde_json::{Value, json};

use crate::host::{Button, Host};
use crate::picture::{Picture, Pixel};
use crate::process::{PATIENCE, Process, built, wait_for};

/// Keeps Chromium from reaching for anything but the page.
const QUIET: [&str; 6] = [
    "--headless",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
];

/// Its pixels count from the top left of the canvas.
pub struct Browser {
    agent: ureq::Agent,
    session: String,
    scale: i32,
    /// Where the canvas lies in the page, in CSS pixels.
    canvas: [i32; 4],
    _processes: [Process; 2],
}

impl Browser {
    pub fn open(flags: &[&str], scale: i32) -> Self {
        let wasm = built("wasm/wasm32-unknown-unknown/debug/web.wasm");
        let (server, address) = Process::start_and_read(Command::new(built("debug/serve")).arg(wasm).arg("0"), "");
        let (driver, port) =
            Process::start_and_read(Command::new("chromedriver").arg("--port=0"), "started successfully on port ");
        let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false);
        let mut browser = Self {
            agent: config.timeout_global(Some(PATIENCE)).build().into(),
            session: format!("http://127.0.0.1:{}/session", port.trim_end_matches('.')),
            scale,
            canvas: [0; 4],
            _processes: [driver, server],
        };

        let scale_flag = format!("--force-device-scale-factor={scale}");
        let mut arguments = [&QUIET, flags, &["--window-size=900,800", &scale_flag]].concat();
        // Chromium refuses to start its sandbox as root.
        if std::fs::metadata("/proc/self").is_ok_and(|process| process.uid() == 0) {
            arguments.push("--no-sandbox");
        }
        let wanted =
            json!({ "goog:chromeOptions": { "args": arguments }, "goog:loggingPrefs": { "browser": "WARNING" } });
        let session = browser.post("", json!({ "capabilities": { "alwaysMatch": wanted } }));
        browser.session += &format!("/{}", session["sessionId"].as_str().unwrap());
        browser.post("/timeouts", json!({ "script": PATIENCE.as_millis() }));
        browser.post("/url", json!({ "url": address }));
        let place =
            "const r = document.querySelector('canvas').getBoundingClientRect(); return [r.x, r.y, r.width, r.height]";
        browser.canvas = serde_json::from_value(browser.run(place)).unwrap();
        browser
    }

    /// The console's warnings and errors since the last call.
    pub fn complaints(&self) -> Vec<String> {
        let entries = self.post("/se/log", json!({ "type": "browser" }));
        entries.as_array().unwrap().iter().map(|entry| entry["message"].as_str().unwrap().into()).collect()
    }

    fn run(&self, script: &str) -> Value {
        self.post("/execute/sync", json!({ "script": script, "args": [] }))
    }

    fn mouse(&self, actions: Value) {
        self.post("/actions", json!({ "actions": [{ "type": "pointer", "id": "mouse", "actions": actions }] }));
    }

    fn post(&self, path: &str, body: Value) -> Value {
        value_of(self.agent.post(format!("{}{path}", self.session)).send(body.to_string()).unwrap()).unwrap()
    }
}

fn value_of(mut response: ureq::http::Response<ureq::Body>) -> Result<Value, String> {
    let text = response.body_mut().read_to_string().unwrap();
    if !response.status().is_success() {
        return Err(format!("WebDriver says: {text}"));
    }
    Ok(serde_json::from_str::<Value>(&text).unwrap()["value"].take())
}

impl Host for Browser {
    fn scale(&self) -> i32 {
        self.scale
    }

    fn reach(&self) -> i32 {
        0
    }

    fn picture(&mut self) -> Picture {
        self.status();
        // The driver gives up after 20 seconds, and a software adapter can compile shaders for longer than that.
        let text = wait_for(|| value_of(self.agent.get(format!("{}/screenshot", self.session)).call().unwrap()));
        let png = BASE64_STANDARD.decode(text.as_str().unwrap()).unwrap();
        Picture::from_png(png, self.canvas.map(|length| (length * self.scale) as usize))
    }

    fn status(&mut self) -> String {
        let status = self.run("return document.querySelector('output').value").as_str().unwrap().to_owned();
        assert!(!status.starts_with("Failed"), "{status}\n{:#?}", self.complaints());
        status
    }

    fn move_to(&mut self, pixel: Pixel) {
        let [x, y] = [0, 1].map(|axis| self.canvas[axis] + pixel[axis] / self.scale);
        self.mouse(json!([{ "type": "pointerMove", "x": x, "y": y, "duration": 0 }]));
    }

    /// The page clicks and turns with the same button.
    fn set_button(&mut self, _: Button, is_down: bool) {
        self.mouse(json!([{ "type": if is_down { "pointerDown" } else { "pointerUp" }, "button": 0 }]));
    }

    fn click(&mut self) {
        self.set_button(Button::Left, true);
        self.set_button(Button::Left, false);
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.agent.delete(&self.session).call().ok();
    }
}
