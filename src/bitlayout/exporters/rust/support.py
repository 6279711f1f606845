"""The Rust that every generated module starts with."""

# It has no inner attribute, so that it can be a module, a crate's root or an `include!`.
INTRODUCTION = """\
// This uses only `core`, and so suits a `#![no_std]` crate.
//
// Methods carry the stored integer, with any encoding undone: value = stored * SCALE + OFFSET, and
// a float is its bit pattern. A getter gives `None` past an array's end, for a field whose `when`
// fails, and for a missing value. A setter changes its field's bits alone, or else nothing.

/// Why a setter changed nothing.
#[allow(dead_code)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    /// The value does not fit the field's bits, or breaks its `const`, `min` or `max`.
    Value,
    /// An index is past the array's end.
    Index,
    /// The field's `when` fails in this record.
    Absent,
}

impl core::fmt::Display for Error {
    fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        formatter.write_str(match self {
            Self::Value => "the field can't hold this value",
            Self::Index => "the index is past the array's end",
            Self::Absent => "the record's selectors rule this field out",
        })
    }
}

impl core::error::Error for Error {}

#[allow(dead_code)]
mod bits {
    fn load<const SIZE: usize, const BIG: bool>(bytes: &[u8], start: usize) -> u64 {
        let mut word = [0; 8];
        word[..SIZE].copy_from_slice(&bytes[start..start + SIZE]);
        reordered::<SIZE, BIG>(u64::from_le_bytes(word))
    }

    fn reordered<const SIZE: usize, const BIG: bool>(word: u64) -> u64 {
        if BIG { word.swap_bytes() >> (64 - 8 * SIZE) } else { word }
    }

    /// `width` bits from bit `shift` of the word of `SIZE` bytes at `start`.
    pub fn read<const SIZE: usize, const BIG: bool>(
        bytes: &[u8], start: usize, shift: u32, width: u32,
    ) -> u64 {
        (load::<SIZE, BIG>(bytes, start) >> shift) & narrow::ones(width)
    }

    pub fn write<const SIZE: usize, const BIG: bool>(
        bytes: &mut [u8], start: usize, shift: u32, width: u32, raw: u64,
    ) {
        let mask = narrow::ones(width) << shift;
        let word = (load::<SIZE, BIG>(bytes, start) & !mask) | ((raw << shift) & mask);
        let word = reordered::<SIZE, BIG>(word).to_le_bytes();
        bytes[start..start + SIZE].copy_from_slice(&word[..SIZE]);
    }

    /// Between `width` raw bits and the same number in two's complement.
    macro_rules! codes {
        ($name:ident, $word:ty, $signed:ty) => {
            pub mod $name {
                pub fn ones(width: u32) -> $word {
                    <$word>::MAX >> (<$word>::BITS - width)
                }
                pub fn signed(raw: $word, width: u32) -> $signed {
                    let spare = <$word>::BITS - width;
                    ((raw << spare) as $signed) >> spare
                }
                pub fn from_bcd(raw: $word, width: u32) -> $word {
                    let shifts = (0..width).step_by(4).rev();
                    shifts.fold(0, |number, shift| 10 * number + ((raw >> shift) & 15))
                }
                pub fn to_bcd(mut number: $word, width: u32) -> $word {
                    let mut raw = 0;
                    for shift in (0..width).step_by(4) {
                        raw |= (number % 10) << shift;
                        number /= 10;
                    }
                    raw
                }
                pub fn from_gray(mut raw: $word, width: u32) -> $word {
                    let mut shift = 1;
                    while shift < width {
                        raw ^= raw >> shift;
                        shift *= 2;
                    }
                    raw
                }
                pub fn to_gray(number: $word, width: u32) -> $word {
                    let number = number & ones(width);
                    number ^ (number >> 1)
                }
                pub fn from_reversed(raw: $word, width: u32) -> $word {
                    raw.reverse_bits() >> (<$word>::BITS - width)
                }
                pub fn to_reversed(number: $word, width: u32) -> $word {
                    from_reversed(number, width)
                }
                pub fn from_sign_magnitude(raw: $word, width: u32) -> $word {
                    let sign: $word = 1 << (width - 1);
                    if raw & sign == 0 { raw } else { sign.wrapping_sub(raw) }
                }
                pub fn to_sign_magnitude(number: $word, width: u32) -> $word {
                    from_sign_magnitude(number, width)
                }
                pub fn from_ones_complement(raw: $word, width: u32) -> $word {
                    raw.wrapping_add(raw >> (width - 1))
                }
                pub fn to_ones_complement(number: $word, width: u32) -> $word {
                    number.wrapping_sub((number >> (width - 1)) & 1)
                }
            }
        };
    }
    codes!(narrow, u64, i64);
    codes!(wide, u128, i128);

    /// The same for more than 128 bits, in place and a bit at a time.
    pub mod limbs {
        fn bit(limbs: &[u64], place: usize) -> bool {
            (limbs[place / 64] >> (place % 64)) & 1 == 1
        }
        fn flip(limbs: &mut [u64], place: usize, whether: bool) {
            limbs[place / 64] ^= u64::from(whether) << (place % 64);
        }
        /// One round of double dabble: adds `change` to each digit that is `least` or more.
        fn dabble(limbs: &mut [u64], width: usize, start: usize, least: i32, change: i32) {
            for low in (start..width).step_by(4) {
                let places = low..width.min(low + 4);
                let bits = places.clone().map(|at| i32::from(bit(limbs, at)) << (at - low));
                let digit: i32 = bits.sum();
                let flips = if digit >= least { digit ^ (digit + change) } else { 0 };
                places.for_each(|at| flip(limbs, at, (flips >> (at - low)) & 1 == 1));
            }
        }
        pub fn from_bcd(limbs: &mut [u64], width: usize) {
            (1..width).for_each(|start| dabble(limbs, width, start, 8, -3));
        }
        pub fn to_bcd(limbs: &mut [u64], width: usize) {
            (1..width).rev().for_each(|start| dabble(limbs, width, start, 5, 3));
        }
        pub fn from_gray(limbs: &mut [u64], width: usize) {
            (1..width).rev().for_each(|at| flip(limbs, at - 1, bit(limbs, at)));
        }
        pub fn to_gray(limbs: &mut [u64], width: usize) {
            (1..width).for_each(|at| flip(limbs, at - 1, bit(limbs, at)));
        }
        pub fn from_reversed(limbs: &mut [u64], width: usize) {
            for (low, high) in (0..width / 2).zip((0..width).rev()) {
                let differ = bit(limbs, low) != bit(limbs, high);
                flip(limbs, low, differ);
                flip(limbs, high, differ);
            }
        }
        pub fn to_reversed(limbs: &mut [u64], width: usize) {
            from_reversed(limbs, width);
        }
        /// Negation flips every bit above the lowest one that is set.
        pub fn from_sign_magnitude(limbs: &mut [u64], width: usize) {
            if bit(limbs, width - 1) {
                match (0..width - 1).find(|&at| bit(limbs, at)) {
                    Some(lowest) => (lowest + 1..width - 1).for_each(|at| flip(limbs, at, true)),
                    None => flip(limbs, width - 1, true),
                }
            }
        }
        pub fn to_sign_magnitude(limbs: &mut [u64], width: usize) {
            from_sign_magnitude(limbs, width);
        }
        /// Adds 1 to a negative number, or unless `up` subtracts it.
        fn carry(limbs: &mut [u64], width: usize, up: bool) {
            if bit(limbs, width - 1) {
                let last = (0..width).find(|&at| bit(limbs, at) != up).unwrap_or(width - 1);
                (0..=last).for_each(|at| flip(limbs, at, true));
            }
        }
        pub fn from_ones_complement(limbs: &mut [u64], width: usize) {
            carry(limbs, width, true);
        }
        pub fn to_ones_complement(limbs: &mut [u64], width: usize) {
            carry(limbs, width, false);
        }
        /// Whether the number lies between the two ends of any interval.
        pub fn among<const N: usize>(
            number: [u64; N], signed: bool, ends: &[[[u64; N]; 2]],
        ) -> bool {
            let rank = |mut limbs: [u64; N]| {
                limbs.reverse();
                limbs[0] ^= u64::from(signed) << 63;
                limbs
            };
            ends.iter().any(|&[low, high]| (rank(low)..=rank(high)).contains(&rank(number)))
        }
    }

    // The bytes of text, without what follows its end.

    pub fn nul_padded_length(text: &[u8]) -> usize {
        text.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)
    }

    pub fn nul_terminated_length(text: &[u8]) -> usize {
        text.iter().position(|&byte| byte == 0).unwrap_or(text.len())
    }

    pub fn space_padded_length(text: &[u8]) -> usize {
        text.iter().rposition(|&byte| byte != 0 && byte != b' ').map_or(0, |last| last + 1)
    }

    pub fn padded<const SIZE: usize>(text: &[u8], filler: u8) -> Option<[u8; SIZE]> {
        let (mut bytes, length) = ([filler; SIZE], nul_padded_length(text));
        bytes.get_mut(..length)?.copy_from_slice(&text[..length]);
        Some(bytes)
    }

    // A checksum after one more byte. Bits above its width are cut off at the end.

    pub fn step_crc(mut sum: u64, byte: u64, width: u32, poly: u64, low_bit_first: u8) -> u64 {
        for bit in 0..8 {
            let place = if low_bit_first == 1 { bit } else { 7 - bit };
            let carry = ((sum >> (width - 1)) ^ (byte >> place)) & 1;
            sum = (sum << 1) ^ (poly * carry);
        }
        sum
    }

    pub fn step_sum(sum: u64, byte: u64) -> u64 {
        sum.wrapping_add(byte)
    }

    pub fn step_xor(sum: u64, byte: u64) -> u64 {
        sum ^ byte
    }

    /// Swapping the sum's bytes puts each next byte into the other half.
    pub fn step_internet(sum: u64, byte: u64) -> u64 {
        let sum = sum + (byte << 8);
        u64::from((((sum & 0xffff) + (sum >> 16)) as u16).swap_bytes())
    }

    pub fn step_fletcher(sum: u64, byte: u64, modulus: u64) -> u64 {
        let first = ((sum & 0xff) + byte) % modulus;
        ((((sum >> 8) + first) % modulus) << 8) | first
    }
}
"""
