//! The versions of Spring Boot and Redisson that a service runs on.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Version(pub u32, pub u32, pub u32);

/// Each is none if it is not known.
#[derive(Clone, Copy, Default)]
pub(super) struct Versions {
    pub boot: Option<Version>,
    pub redisson: Option<Version>,
    /// That of `redisson-spring-boot-starter`, which is mostly Redisson's own.
    pub starter: Option<Version>,
}

impl Version {
    /// Reads `3.4`, `3.4.7`, `3.4.x`, `2.3.12.RELEASE` or `4.0.0-RC1`. A lone `3` says too little.
    pub fn parse(text: &str) -> Option<Self> {
        let mut parts = text.trim().split(['.', '-']).map(|part| part.parse().ok());
        Some(Self(parts.next()??, parts.next()??, parts.next().flatten().unwrap_or(0)))
    }

    /// The version without its patch number.
    pub fn line(self) -> Self {
        Self(self.0, self.1, 0)
    }
}

/// Leaves out a patch number of 0, which may stand for one that was not given.
impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self(major, minor, 0) => write!(f, "{major}.{minor}"),
            Self(major, minor, patch) => write!(f, "{major}.{minor}.{patch}"),
        }
    }
}
