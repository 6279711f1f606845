"""The Rust that a module with registers starts with."""

BUS = """\
/// How registers are read and written.
#[allow(dead_code)]
pub mod bus {
    use core::marker::PhantomData;

    /// One call is one access of `size` bytes. `memory!` makes the usual bus; a test makes its own.
    pub trait Bus {
        /// The integer at `address`.
        fn read(&self, address: u64, size: usize) -> u64;
        /// Stores `value` at `address`.
        fn write(&self, address: u64, size: usize, value: u64);
    }

    /// Declares a `Bus` of volatile loads and stores; that trait must be in scope.
    /// It is a macro so that the module itself suits a crate that forbids `unsafe`.
    #[allow(unused_macros)]
    macro_rules! memory {
        ($visibility:vis $name:ident) => {
            /// The device's registers, in memory.
            #[derive(Clone, Copy, Debug)]
            $visibility struct $name(usize);

            impl $name {
                /// # Safety
                /// Each register that is used must lie at its address plus `base`, and nothing
                /// that is written may break Rust's rules, as a DMA to a borrowed buffer would.
                pub const unsafe fn at(base: usize) -> Self {
                    Self(base)
                }
            }

            impl Bus for $name {
                #[inline(always)]
                fn read(&self, address: u64, size: usize) -> u64 {
                    let at = self.0.wrapping_add(address as usize);
                    // SAFETY: the caller of `at` has vouched for the address.
                    unsafe {
                        match size {
                            1 => (at as *const u8).read_volatile().into(),
                            2 => (at as *const u16).read_volatile().into(),
                            4 => (at as *const u32).read_volatile().into(),
                            _ => (at as *const u64).read_volatile(),
                        }
                    }
                }

                #[inline(always)]
                fn write(&self, address: u64, size: usize, value: u64) {
                    let at = self.0.wrapping_add(address as usize);
                    // SAFETY: as in `read`.
                    unsafe {
                        match size {
                            1 => (at as *mut u8).write_volatile(value as u8),
                            2 => (at as *mut u16).write_volatile(value as u16),
                            4 => (at as *mut u32).write_volatile(value as u32),
                            _ => (at as *mut u64).write_volatile(value),
                        }
                    }
                }
            }
        };
    }
    #[allow(unused_imports)]
    pub(crate) use memory;

    /// A layout that a register holds.
    pub trait Value: Copy {
        /// The bytes of one access. A wider register takes several, from its lowest address up.
        const STEP: usize;
        /// Whether the first access has the highest bits.
        const BIG: bool;
        /// From what a bus carries.
        fn from_word(word: u64) -> Self;
        /// What a bus carries.
        fn to_word(self) -> u64;
    }

    /// A layout of which some fields can be written without disturbing the others.
    pub trait Fields: Value {
        /// The bits that go back as they were read.
        const KEEP: u64;
        /// The other bits that must be ones for nothing to change.
        const FORCE: u64;
    }

    /// A layout whose other fields may be written as at reset.
    pub trait New: Fields {
        /// A new record that clears, sets and toggles nothing.
        const NEW: u64;
    }

    /// What a closure that sets fields returns. After an error, nothing is written.
    pub trait Outcome {
        /// Whether to write.
        fn succeeded(&self) -> bool;
    }
    impl Outcome for () {
        fn succeeded(&self) -> bool { true }
    }
    impl Outcome for Result<(), super::Error> {
        fn succeeded(&self) -> bool { self.is_ok() }
    }

    /// Has `read`.
    pub type ReadOnly = Access<true, false, false>;
    /// Has `write`.
    pub type WriteOnly = Access<false, true, false>;
    /// Has `read` and `write`, but a `modify` would do harm.
    pub type ReadWrite = Access<true, true, false>;
    /// Has `read`, `write` and `modify`.
    pub type Modifiable = Access<true, true, true>;
    /// What may be done with a register.
    #[derive(Clone, Copy, Debug)]
    pub struct Access<const READ: bool, const WRITE: bool, const MODIFY: bool>;

    /// A `T` at an address.
    #[derive(Clone, Copy, Debug)]
    pub struct Register<T, A>(u64, PhantomData<(T, A)>);

    pub(super) const fn at<T, A>(address: u64) -> Register<T, A> {
        Register(address, PhantomData)
    }

    /// Each access's offset, and the place of its bits in the value.
    fn parts<T: Value>() -> impl Iterator<Item = (u64, usize)> {
        let count = size_of::<T>() / T::STEP;
        (0..count).map(move |i| {
            let place = if T::BIG { count - 1 - i } else { i };
            ((i * T::STEP) as u64, 8 * T::STEP * place)
        })
    }

    impl<T: Value, const W: bool, const M: bool> Register<T, Access<true, W, M>> {
        /// One read.
        #[inline]
        pub fn read(self, bus: &impl Bus) -> T {
            let part = |(offset, shift)| bus.read(self.0 + offset, T::STEP) << shift;
            T::from_word(parts::<T>().map(part).fold(0, |word: u64, bits: u64| word | bits))
        }
    }

    impl<T: Value, const R: bool, const M: bool> Register<T, Access<R, true, M>> {
        /// One write of exactly these bits. Writing back a reading may clear flags; see `modify`.
        #[inline]
        pub fn write_exactly(self, bus: &impl Bus, value: T) {
            let ones = u64::MAX >> (64 - 8 * T::STEP);
            for (offset, shift) in parts::<T>() {
                bus.write(self.0 + offset, T::STEP, (value.to_word() >> shift) & ones);
            }
        }
    }

    impl<T: Fields, const R: bool, const M: bool> Register<T, Access<R, true, M>> {
        /// One write. The fields that `set` leaves are as at reset, and no flag is cleared.
        #[inline]
        pub fn write<O: Outcome>(self, bus: &impl Bus, set: impl FnOnce(&mut T) -> O) -> O
        where
            T: New,
        {
            self.write_over(bus, T::NEW, set)
        }

        #[inline]
        fn write_over<O: Outcome>(
            self, bus: &impl Bus, word: u64, set: impl FnOnce(&mut T) -> O,
        ) -> O {
            let mut value = T::from_word(word);
            let outcome = set(&mut value);
            if outcome.succeeded() {
                self.write_exactly(bus, value);
            }
            outcome
        }
    }

    impl<T: Fields> Register<T, Modifiable> {
        /// One read and one write, which changes only the fields that `set` sets.
        /// It is given the reading, but with each flag at the value that leaves it alone.
        #[inline]
        pub fn modify<O: Outcome>(self, bus: &impl Bus, set: impl FnOnce(&mut T) -> O) -> O {
            self.write_over(bus, (self.read(bus).to_word() & T::KEEP) | T::FORCE, set)
        }
    }
}

macro_rules! bl_value {
    ($name:ident, [$($place:literal),*], $step:literal, $big:literal) => {
        impl bus::Value for $name {
            const STEP: usize = $step;
            const BIG: bool = $big;
            fn from_word(word: u64) -> Self {
                Self { bytes: [$(word.to_le_bytes()[$place]),*] }
            }
            fn to_word(self) -> u64 {
                let bytes = [$(self.bytes[$place]),*];
                let mut word = [0; 8];
                word[..bytes.len()].copy_from_slice(&bytes);
                u64::from_le_bytes(word)
            }
        }
    };
}

#[allow(unused_macros)]
macro_rules! bl_fields {
    ($name:ident, $keep:literal, $force:literal $(, $new:literal)?) => {
        impl bus::Fields for $name {
            const KEEP: u64 = $keep;
            const FORCE: u64 = $force;
        }
        $(impl bus::New for $name {
            const NEW: u64 = $new;
        })?
    };
}
"""
