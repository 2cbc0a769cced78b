// The buffers of every pass. All hold plain words, which the functions that `#load` and `#store` make turn into records.
// The records and the shared constants are generated from `src/gpu/shader`, whose `assembly.rs` explains the directives.

// Only the address of the parameters is a uniform: Mesa 22 compiles a shader anew for each value of a uniform that it
// branches on, which takes milliseconds.
@group(0) @binding(0) var<uniform> params_address: u32;
// All that the CPU wrote for this encode.
@group(0) @binding(1) var<storage> upload: array<u32>;
// The queues, and before them the keys of sorts. A pass writes each word from one thread, and only a later pass reads it.
@group(0) @binding(2) var<storage, read_write> work: array<u32>;

#if UPDATES
@group(1) @binding(0) var<storage, read_write> tables: array<u32>;
// The page that is being written.
@group(1) @binding(1) var<storage, read_write> page: array<u32>;
#load load_instance Instance page
#else
@group(1) @binding(0) var<storage> tables: array<u32>;
@group(1) @binding(1) var<storage> boxes: array<u32>;
@group(1) @binding(4) var<storage> instances: array<u32>;
#load load_instance Instance instances
#endif

// A page of ours, or a window into one of the host's buffers.
@group(1) @binding(2) var<storage> vertices: array<u32>;
@group(1) @binding(3) var<storage> indices: array<u32>;

// Each entry point loads this first.
var<private> params: Params;
#load load_params Params upload
