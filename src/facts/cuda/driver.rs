//! NVIDIA's drivers: which run a toolkit's code, and which serve a GPU.

use std::{fmt, str::FromStr};

use serde::Deserialize;
use serde_with::{DeserializeFromStr, SerializeDisplay};

use super::{Arch, CudaVersion};
use crate::base::invalid::Invalid;

/// A release such as 580.65.06, or a branch such as 580, which stands for its latest release.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, SerializeDisplay, DeserializeFromStr)]
pub struct DriverVersion {
    numbers: Vec<u16>,
    /// With its leading zeros.
    text: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ToolkitDriver {
    cuda: CudaVersion,
    driver: DriverVersion,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LastDriver {
    below: Arch,
    driver: DriverVersion,
}

#[derive(Debug)]
pub struct Drivers {
    pub runtime: Vec<ToolkitDriver>,
    pub bundled: Vec<ToolkitDriver>,
    pub last: Vec<LastDriver>,
}

impl DriverVersion {
    pub fn branch(&self) -> Self {
        Self { numbers: self.numbers[..1].into(), text: self.numbers[0].to_string() }
    }

    /// As far as both are spelt out.
    pub fn is_before(&self, other: &Self) -> bool {
        let shared = self.numbers.len().min(other.numbers.len());
        self.numbers[..shared] < other.numbers[..shared]
    }
}

impl Drivers {
    pub fn for_machine_code(&self, cuda: CudaVersion) -> Option<&DriverVersion> {
        latest_by(&self.runtime, cuda)
    }

    /// For a toolkit that is not in the table, this is only the least that it can be.
    pub fn for_ptx(&self, cuda: CudaVersion) -> Option<&DriverVersion> {
        latest_by(&self.bundled, cuda).max(self.for_machine_code(cuda))
    }

    pub fn bundled_with(&self, cuda: CudaVersion) -> Option<&DriverVersion> {
        self.bundled.iter().find(|entry| entry.cuda == cuda).map(|entry| &entry.driver)
    }

    /// `None` while the current one serves it.
    pub fn last_for(&self, gpu: Arch) -> Option<&DriverVersion> {
        self.last.iter().filter(|entry| gpu < entry.below).min_by_key(|entry| entry.below).map(|entry| &entry.driver)
    }
}

/// Of two entries for one toolkit the first wins, which is the user's.
fn latest_by(entries: &[ToolkitDriver], cuda: CudaVersion) -> Option<&DriverVersion> {
    entries.iter().rev().filter(|entry| entry.cuda <= cuda).max_by_key(|entry| entry.cuda).map(|entry| &entry.driver)
}

impl fmt::Display for DriverVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl FromStr for DriverVersion {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let numbers: Result<Vec<u16>, _> = text.trim().split('.').map(str::parse).collect();
        match numbers {
            // A smaller number is the CUDA version that nvidia-smi prints beside it.
            Ok(numbers) if numbers.len() <= 3 && numbers[0] >= 100 => Ok(Self { numbers, text: text.trim().into() }),
            _ => Err(Invalid::new(format!("`{text}` is not a driver's version")).help(
                "write what nvidia-smi calls \"Driver Version\", as in \"580.65.06\", or the branch, as in \"580\"",
            )),
        }
    }
}
