//! A parsed container whose parts can be replaced.

use crate::{HASH_RANGE, PartName, is_signed, read_parts, remove_signature, write_container_with_unpadded_parts};
use std::fmt;

/// The reason why bytes are not a container.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ContainerError {
    Malformed,
    HashMismatch,
}

impl fmt::Display for ContainerError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Malformed => "input is not a DXIL container, or is truncated",
            Self::HashMismatch => "container is corrupt: its hash does not match its contents",
        })
    }
}

impl std::error::Error for ContainerError {}

#[derive(Clone, Debug, Default)]
pub struct Container {
    parts: Vec<(PartName, Vec<u8>)>,
    is_signed: bool,
}

impl Container {
    /// Parses `bytes`, which must be either unsigned or signed with the right hash.
    pub fn parse(bytes: &[u8]) -> Result<Self, ContainerError> {
        let parts = read_parts(bytes).ok_or(ContainerError::Malformed)?;
        let is_signed = is_signed(bytes);
        // An unsigned container has zeros. Ones and twos are the hashes that bypass the runtime's check.
        let has_placeholder_hash = (0..=2).any(|value| bytes[HASH_RANGE].iter().all(|&byte| byte == value));
        if !is_signed && !has_placeholder_hash {
            return Err(ContainerError::HashMismatch);
        }
        // Overlapping parts could make the copies arbitrarily large.
        if parts.iter().map(|(_, data)| data.len()).sum::<usize>() > bytes.len() {
            return Err(ContainerError::Malformed);
        }
        Ok(Self { parts: parts.into_iter().map(|(name, data)| (name, data.to_vec())).collect(), is_signed })
    }

    pub fn get_part(&self, name: PartName) -> Option<&[u8]> {
        self.parts.iter().find(|part| part.0 == name).map(|part| &part.1[..])
    }

    /// Removes the part called `name`, and returns whether it existed.
    pub fn remove_part(&mut self, name: PartName) -> bool {
        self.parts.extract_if(.., |part| part.0 == name).count() > 0
    }

    /// Adds or replaces the part called `name`. Private data stays the last part, because its size is not aligned.
    pub fn set_part(&mut self, name: PartName, data: Vec<u8>) {
        self.remove_part(name);
        let index = self.parts.iter().position(|part| part.0 == *b"PRIV").unwrap_or(self.parts.len());
        self.parts.insert(index, (name, data));
    }

    /// Serializes the container. It is signed only if it was signed when it was parsed.
    pub fn to_bytes(&self) -> Vec<u8> {
        let names: Vec<_> = self.parts.iter().map(|part| part.0).collect();
        let mut bytes = write_container_with_unpadded_parts(&self.parts, &names);
        if !self.is_signed {
            remove_signature(&mut bytes);
        }
        bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn editing_signs_only_signed_containers() {
        let mut bytes =
            write_container_with_unpadded_parts(&[(*b"DXIL", &b"1234"[..]), (*b"PRIV", b"odd")], &[*b"PRIV"]);
        for was_signed in [true, false] {
            let mut container = Container::parse(&bytes).unwrap();
            container.set_part(*b"RTS0", vec![0; 4]);
            let edited = container.to_bytes();
            assert_eq!(read_parts(&edited).unwrap().last(), Some(&(*b"PRIV", &b"odd"[..])));
            assert_eq!(is_signed(&edited), was_signed);
            remove_signature(&mut bytes);
        }
        bytes[HASH_RANGE.start] = 7;
        assert_eq!(Container::parse(&bytes).unwrap_err(), ContainerError::HashMismatch);
    }
}
