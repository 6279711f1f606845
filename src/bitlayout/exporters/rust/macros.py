"""Rust macros for what every struct has, and for plain fields, of which a chip has thousands."""

MACROS = """\
#[allow(unused_macros)]
macro_rules! bl_record {
    ($size:literal, $reset:expr, $new:expr) => {
        /// The bytes of a record.
        pub const SIZE: usize = $size;
        /// The stated reset, or else zeros.
        pub const RESET: Self = Self::from_bytes($reset);
        /// The reset, with each field's constant or default. No checksum is computed yet.
        pub const fn new() -> Self { Self::from_bytes($new) }
        /// From bytes in memory order. Nothing is checked.
        pub const fn from_bytes(bytes: [u8; $size]) -> Self { Self { bytes } }
        /// The bytes in memory order.
        pub const fn to_bytes(self) -> [u8; $size] { self.bytes }
        /// The bytes in memory order.
        pub const fn as_bytes(&self) -> &[u8; $size] { &self.bytes }
    };
}

#[allow(unused_macros)]
macro_rules! bl_little_endian {
    ($integer:ty) => {
        /// From the record's integer.
        pub const fn from_bits(bits: $integer) -> Self { Self::from_bytes(bits.to_le_bytes()) }
        /// The record's integer.
        pub const fn to_bits(self) -> $integer { <$integer>::from_le_bytes(self.bytes) }
    };
}

/// A getter, and a setter unless the field is read-only. The numbers are those of `bits::read`.
#[allow(unused_macros)]
macro_rules! bl_field {
    (#[$doc:meta] $get:ident $(, $set:ident)?: bool; $start:literal, $shift:literal) => {
        #[$doc]
        #[allow(clippy::wrong_self_convention, clippy::len_without_is_empty)]
        pub fn $get(&self) -> bool { bits::read::<1, false>(&self.bytes, $start, $shift, 1) != 0 }
        $(
            #[doc = concat!("Sets `", stringify!($get), "`")]
            pub fn $set(&mut self, value: bool) {
                bits::write::<1, false>(&mut self.bytes, $start, $shift, 1, value.into());
            }
        )?
    };
    (
        #[$doc:meta] $get:ident $(, $set:ident)?: $kind:ty;
        $size:literal, $big:literal, $start:literal, $shift:literal, $width:literal
    ) => {
        #[$doc]
        #[allow(clippy::wrong_self_convention, clippy::len_without_is_empty)]
        pub fn $get(&self) -> $kind {
            bits::read::<$size, $big>(&self.bytes, $start, $shift, $width) as $kind
        }
        $(
            #[doc = concat!("Sets `", stringify!($get), "`, if the value fits")]
            pub fn $set(&mut self, value: $kind) -> Result<(), Error> {
                if value >> $width != 0 {
                    return Err(Error::Value);
                }
                bits::write::<$size, $big>(&mut self.bytes, $start, $shift, $width, value.into());
                Ok(())
            }
        )?
    };
}
"""
