//! The permission bits of a file. Only Unix has them.

use std::fs;
use std::path::Path;

/// As a new file gets them, before the user's umask.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Mode(pub(super) u32);

impl Mode {
    pub(super) const PRIVATE: Self = Self(0o600);
    pub(super) const FILE: Self = Self(0o666);
    pub(super) const FOLDER: Self = Self(0o777);
    pub(super) const PRIVATE_FOLDER: Self = Self(0o700);

    /// As `cp` would have it, since a private file may hold a server's key. Its owner can write it.
    pub fn like(source: &Path) -> Self {
        #[cfg(unix)]
        let bits = fs::metadata(source).map(|metadata| std::os::unix::fs::MetadataExt::mode(&metadata));
        #[cfg(not(unix))]
        let bits = fs::metadata(source).map(|_| Self::FILE.0);
        bits.map_or(Self::FILE, |bits| Self(bits & Self::FOLDER.0 | Self::PRIVATE.0))
    }

    /// Without access for those who have none to `other`, if there is such a file.
    pub(super) fn as_private_as(self, other: &Path) -> Self {
        let Self(allowed) = Self::like(other);
        // Whoever may read a script may run it.
        Self(self.0 & (allowed | (allowed & 0o444) >> 2))
    }

    /// The `permissions` of a file that is there, without access for those whom this mode lets read nothing.
    /// If this mode is a script's, the others may run the file.
    #[cfg(unix)]
    pub(super) fn applied_to(self, permissions: fs::Permissions) -> fs::Permissions {
        use std::os::unix::fs::PermissionsExt;
        let mut bits = permissions.mode();
        for class in [0o070, 0o007] {
            if self.0 & class & 0o444 == 0 {
                bits &= !class;
            }
        }
        if self.is_executable() {
            bits |= (bits & 0o444) >> 2;
        }
        fs::Permissions::from_mode(bits)
    }

    #[cfg(not(unix))]
    pub(super) fn applied_to(self, permissions: fs::Permissions) -> fs::Permissions {
        permissions
    }

    /// Whether only its owner may read the file.
    pub fn is_private(self) -> bool {
        self.0 & 0o044 == 0
    }

    pub fn is_executable(self) -> bool {
        self.0 & 0o100 != 0
    }
}
