// Not a uniform: Mesa 22 specialises a shader for its uniforms at every dispatch, which takes milliseconds.
@group(0) @binding(0) var<storage> pass_step: Step;
