//! Declares constants and records once, for Rust and for WGSL.

/// How a field's words become a WGSL value.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Field {
    pub name: &'static str,
    /// In words.
    pub offset: usize,
    pub words: usize,
    pub scalar: &'static str,
}

pub(crate) trait Scalars {
    const NAME: &str;
}

impl Scalars for u32 {
    const NAME: &str = "u32";
}

impl Scalars for i32 {
    const NAME: &str = "i32";
}

impl Scalars for f32 {
    const NAME: &str = "f32";
}

impl<S: Scalars, const N: usize> Scalars for [S; N] {
    const NAME: &str = S::NAME;
}

/// A record's name and fields.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    pub name: &'static str,
    pub fields: &'static [Field],
}

impl Layout {
    /// A WGSL function that reads the record from an address. `word` spells the read of one word.
    pub fn loader(&self, function: &str, word: impl Fn(&str) -> String) -> String {
        let fields = self.fields.iter().map(|field| {
            let read = |i| format!("bitcast<{}>({})", field.scalar, word(&format!("at + {}u", field.offset + i)));
            let words = (0..field.words).map(read).collect::<Vec<_>>().join(", ");
            match field.words {
                1 => words,
                length @ 2..=4 => format!("vec{length}({words})"),
                _ => format!("array({words})"),
            }
        });
        let (name, fields) = (self.name, fields.collect::<Vec<_>>().join(", "));
        format!("fn {function}(at: u32) -> {name} {{ return {name}({fields}); }}\n")
    }

    /// A WGSL function that writes the record to an address. `word` spells the write of one word.
    pub fn storer(&self, function: &str, word: impl Fn(&str, &str) -> String) -> String {
        let mut body = String::new();
        for field in self.fields {
            for i in 0..field.words {
                let lane = if field.words == 1 { String::new() } else { format!("[{i}]") };
                body +=
                    &word(&format!("at + {}u", field.offset + i), &format!("bitcast<u32>(value.{}{lane})", field.name));
            }
        }
        format!("fn {function}(at: u32, value: {}) {{ {body} }}\n", self.name)
    }
}

/// Declares `repr(C)` records of whole words, each with its `WORDS` and `LAYOUT`.
macro_rules! records {
    ($($(#[$doc:meta])* struct $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty,)* })*) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
            #[repr(C)]
            pub(crate) struct $name {
                $($(#[$field_doc])* pub $field: $type,)*
            }

            // The shaders use some of these only through their twins in `shaders/shared/types.wgsl`.
            #[allow(dead_code)]
            impl $name {
                pub const WORDS: u32 = size_of::<Self>() as u32 / 4;
                pub const LAYOUT: $crate::gpu::wire::Layout = $crate::gpu::wire::Layout {
                    name: stringify!($name),
                    fields: &[$($crate::gpu::wire::Field {
                        name: stringify!($field),
                        offset: std::mem::offset_of!(Self, $field) / 4,
                        words: size_of::<$type>() / 4,
                        scalar: <$type as $crate::gpu::wire::Scalars>::NAME,
                    },)*],
                };
            }
        )*

        #[cfg(test)]
        pub(crate) const LAYOUTS: &[$crate::gpu::wire::Layout] = &[$($name::LAYOUT,)*];
    };
}

/// Declares constants, and `wgsl_constants`, which spells them all in WGSL.
macro_rules! constants {
    ($($(#[$doc:meta])* $name:ident: $type:ty = $value:expr;)*) => {
        $($(#[$doc])* pub(crate) const $name: $type = $value;)*

        pub(crate) fn wgsl_constants() -> String {
            [$(format!("const {}: {} = {:?};\n", stringify!($name), stringify!($type), $name),)*].concat()
        }
    };
}

pub(crate) use {constants, records};
