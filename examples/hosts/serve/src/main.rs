//! `serve WASM [PORT]`: serves the page on localhost and prints its address. Port 0 takes any free one.

use std::error::Error;

use tiny_http::{Header, Response, Server};
use wasm_bindgen_cli_support::Bindgen;

const PAGE: &str = include_str!("../../web/index.html");

fn main() -> Result<(), Box<dyn Error + Send + Sync>> {
    let mut arguments = std::env::args().skip(1);
    let wasm = arguments.next().ok_or("usage: serve WASM [PORT]")?;
    let port: u16 = arguments.next().map_or(Ok(8080), |port| port.parse())?;

    let mut bindings = Bindgen::new().input_path(wasm).web(true)?.omit_default_module_path(false).generate_output()?;
    let module = bindings.wasm_mut().emit_wasm();

    let server = Server::http(("127.0.0.1", port))?;
    println!("http://{}/", server.server_addr());
    for request in server.incoming_requests() {
        let (status, kind, body) = match request.url() {
            "/" => (200, "text/html", PAGE.as_bytes()),
            "/web.js" => (200, "text/javascript", bindings.js().as_bytes()),
            "/web_bg.wasm" => (200, "application/wasm", module.as_slice()),
            _ => (404, "text/plain", b"not found".as_slice()),
        };
        let header = Header::from_bytes("Content-Type", kind).expect("the header is ASCII");
        if let Err(error) = request.respond(Response::from_data(body).with_status_code(status).with_header(header)) {
            eprintln!("serve: {error}");
        }
    }
    Ok(())
}
