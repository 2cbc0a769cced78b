// Runs a pass that brings the GPU's copy of the scene up to date. The file that includes this defines
// `update(thread)`.

#include shared/bindings

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3u) {
    params = load_params(params_address);
    if params.first + id.x < params.end { update(params.first + id.x); }
}
