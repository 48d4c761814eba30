//! The arguments that name the spec, and those that override it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::terminal;
use crate::{
    base::invalid::keyword,
    facts::{
        Facts,
        cuda::{CudaVersion, HostCompiler, PtxPolicy, Request},
    },
    project::{
        Project,
        spec::{self, Choice, Settings, Spanned},
    },
};

#[derive(clap::Args)]
#[command(next_help_heading = "Spec")]
pub struct SpecArgs {
    /// The spec [default: the nearest cudapack.toml upwards]
    #[arg(long, value_name = "FILE")]
    pub spec: Option<PathBuf>,
    /// Use [profiles.NAME] over [cuda]
    #[arg(long, value_name = "NAME")]
    pub profile: Option<String>,
    #[command(flatten)]
    overrides: Overrides,
}

#[derive(clap::Args)]
pub struct Overrides {
    /// The CUDA release, as in 12.9, or auto
    #[arg(long, value_name = "VERSION")]
    pub cuda: Option<Choice<CudaVersion>>,
    /// The GPUs, in any common spelling or by name, as in "8.6, RTX 5090"
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    pub archs: Vec<String>,
    /// Which architectures get PTX: newest, none or all
    #[arg(long, value_name = "MODE", value_parser = |text: &str| keyword::<PtxPolicy>("PTX mode", text))]
    pub ptx: Option<PtxPolicy>,
    /// nvcc's host compiler, as in gcc-13, or auto
    #[arg(long, value_name = "COMPILER")]
    pub host_compiler: Option<Choice<HostCompiler>>,
}

impl Overrides {
    pub fn settings(&self, facts: &Facts) -> Result<Settings> {
        let gpus = Request::parse_list(&self.archs.join(","), &facts.gpus).context("cannot use --archs")?;
        Ok(Settings {
            version: self.cuda.map(Spanned::nowhere),
            archs: (!self.archs.is_empty()).then(|| gpus.into_iter().map(Spanned::nowhere).collect()),
            ptx: self.ptx,
            host_compiler: self.host_compiler.map(Spanned::nowhere),
            ..Settings::default()
        })
    }
}

impl SpecArgs {
    pub fn names_toolkit(&self) -> bool {
        self.overrides.cuda.is_some()
    }

    pub fn settings(&self, facts: &Facts) -> Result<Settings> {
        self.overrides.settings(facts)
    }

    /// For a command that cannot do without a spec file.
    pub fn require(&self) -> Result<Project> {
        required(self.load()?)
    }

    pub fn load(&self) -> Result<Project> {
        self.load_near(None)
    }

    pub fn load_near(&self, overlay: Option<&Path>) -> Result<Project> {
        let mut project = Project::open(self.spec.as_deref(), overlay, self.profile.clone())?;
        project.overrides = self.overrides.settings(&project.facts)?;
        Ok(project)
    }
}

/// Refuses a project that has no spec file.
pub fn required(project: Project) -> Result<Project> {
    ensure!(
        project.path.is_some(),
        "there is no {} here or above; write one with `cudapack init`, or pass --spec",
        spec::FILE_NAME
    );
    Ok(project)
}

/// The toolkit that the user names, with a warning if it is newer than the tables.
pub fn explicit_toolkit(project: &Project) -> Result<Option<CudaVersion>> {
    let version = project.explicit_toolkit()?;
    terminal::warn(version.as_ref().and_then(|version| project.beyond_tables(version)).as_slice());
    Ok(version.map(|version| version.value))
}
