//! Declares constants and records once, in Rust, and writes their WGSL.

/// A value of whole words with no padding, as WGSL sees it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Type {
    Scalar(&'static str),
    /// Two to four scalars become a vector.
    Array(&'static Type, usize),
    Record(&'static str, &'static [(&'static str, Type)]),
}

pub(crate) trait Wgsl {
    const TYPE: Type;
}

impl Wgsl for u32 {
    const TYPE: Type = Type::Scalar("u32");
}

impl Wgsl for i32 {
    const TYPE: Type = Type::Scalar("i32");
}

impl Wgsl for f32 {
    const TYPE: Type = Type::Scalar("f32");
}

impl<T: Wgsl, const N: usize> Wgsl for [T; N] {
    const TYPE: Type = Type::Array(&T::TYPE, N);
}

/// A word that the shaders declare as an atomic.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(crate) struct Atomic(pub u32);

impl Wgsl for Atomic {
    const TYPE: Type = Type::Scalar("atomic<u32>");
}

impl Type {
    pub fn name(&self) -> String {
        match *self {
            Self::Scalar(name) | Self::Record(name, _) => name.into(),
            Self::Array(Self::Scalar(scalar), length @ 2..=4) => format!("vec{length}<{scalar}>"),
            Self::Array(element, length) => format!("array<{}, {length}>", element.name()),
        }
    }

    pub fn declaration(&self) -> String {
        let Self::Record(name, fields) = self else { return String::new() };
        let fields: String = fields.iter().map(|(field, of)| format!("    {field}: {},\n", of.name())).collect();
        format!("struct {name} {{\n{fields}}}\n")
    }

    /// A function that reads the value from a buffer, where its words stand `gap` apart. WGSL cannot pass a buffer to a
    /// function, so each buffer needs one of its own.
    pub fn loader(&self, function: &str, buffer: &str, gap: &str) -> String {
        let value = self.built_from(&mut (0..).map(|word| format!("{buffer}[at + {word}u * {gap}]")));
        format!("fn {function}(at: u32) -> {} {{ return {value}; }}\n", self.name())
    }

    pub fn storer(&self, function: &str, buffer: &str, gap: &str) -> String {
        let store = |(word, scalar)| format!("{buffer}[at + {word}u * {gap}] = bitcast<u32>({scalar}); ");
        let stores: String = self.scalars_of("value".into()).into_iter().enumerate().map(store).collect();
        format!("fn {function}(at: u32, value: {}) {{ {stores}}}\n", self.name())
    }

    /// Its fields or elements, each with what follows a value to select it.
    fn members(&self) -> Vec<(String, Self)> {
        match *self {
            Self::Scalar(_) => Vec::new(),
            Self::Array(&element, length) => (0..length).map(|index| (format!("[{index}]"), element)).collect(),
            Self::Record(_, fields) => fields.iter().map(|&(field, of)| (format!(".{field}"), of)).collect(),
        }
    }

    fn built_from(&self, words: &mut impl Iterator<Item = String>) -> String {
        if let Self::Scalar(scalar) = self {
            return format!("bitcast<{scalar}>({})", words.next().unwrap_or_default());
        }
        let members: Vec<_> = self.members().iter().map(|(_, member)| member.built_from(words)).collect();
        format!("{}({})", self.name(), members.join(", "))
    }

    fn scalars_of(&self, value: String) -> Vec<String> {
        if let Self::Scalar(_) = self {
            return vec![value];
        }
        self.members().iter().flat_map(|(selector, member)| member.scalars_of(format!("{value}{selector}"))).collect()
    }
}

/// Declares `repr(C)` records, each with its `WORDS`, and lists them in `RECORDS` with that size.
macro_rules! records {
    ($($(#[$doc:meta])* struct $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty,)* })*) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
            #[repr(C)]
            pub(crate) struct $name {
                $($(#[$field_doc])* pub $field: $type,)*
            }

            impl $name {
                pub const WORDS: u32 = size_of::<Self>() as u32 / 4;
            }

            impl Wgsl for $name {
                const TYPE: Type = Type::Record(stringify!($name), &[$((stringify!($field), <$type>::TYPE),)*]);
            }
        )*

        pub(super) const RECORDS: &[(Type, u32)] = &[$(($name::TYPE, $name::WORDS),)*];
    };
}

/// Declares constants, and `wgsl_constants`, which spells them all in WGSL.
macro_rules! constants {
    ($($(#[$doc:meta])* $name:ident: $type:ty = $value:expr;)*) => {
        $($(#[$doc])* pub(crate) const $name: $type = $value;)*

        pub(super) fn wgsl_constants() -> String {
            [$(format!("const {}: {} = {:?};\n", stringify!($name), stringify!($type), $name),)*].concat()
        }
    };
}

pub(super) use {constants, records};
