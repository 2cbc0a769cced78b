//! Compiles the GPU picker's shaders, so that no frame has to.

use std::thread::{self, JoinHandle};

use raypick::Shaders;
use raypick::wgpu29::Compiler;

/// All that the back end ever needs.
pub fn needed() -> Shaders {
    Shaders::RAYS | Shaders::HOST_GEOMETRY | Shaders::POSES
}

/// One thread for each device. A task pool's threads are needed by the frames.
#[derive(Default)]
pub struct CompileThreads(Vec<JoinHandle<()>>);

impl CompileThreads {
    pub fn start(&mut self, compiler: Compiler) {
        // The picks that need a shader report its failure.
        let compile = move || drop(compiler.compile(needed()));
        self.0.retain(|thread| !thread.is_finished());
        match thread::Builder::new().name("bevy_raypick shaders".into()).spawn(compile.clone()) {
            Ok(thread) => self.0.push(thread),
            // A browser has no threads, but compiles in its own time.
            Err(_) => compile(),
        }
    }

    pub fn wait(&mut self) {
        self.0.drain(..).for_each(|thread| drop(thread.join()));
    }
}

impl Drop for CompileThreads {
    /// A driver may crash if the process ends while it compiles.
    fn drop(&mut self) {
        self.wait();
    }
}
