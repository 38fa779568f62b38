//! Reads what Redis spent between a start and a stop.

use std::time::Instant;

use anyhow::{Context, Result};

use crate::report::Sample;
use crate::stage::Stage;

pub struct Meter {
    started: Instant,
    cpu: f64,
}

impl Meter {
    async fn cpu(stage: &mut Stage) -> Result<f64> {
        let info = stage.info("cpu").await?;
        ["used_cpu_sys", "used_cpu_user"]
            .iter()
            .map(|name| info.get::<f64>(name).context("no CPU time"))
            .sum()
    }

    pub async fn start(stage: &mut Stage) -> Result<Self> {
        redis::pipe()
            .cmd("SLOWLOG")
            .arg("RESET")
            .cmd("CONFIG")
            .arg("RESETSTAT")
            .exec_async(&mut stage.redis)
            .await?;
        Ok(Self { cpu: Self::cpu(stage).await?, started: Instant::now() })
    }

    pub fn rate(&self, count: usize) -> f64 {
        count as f64 / self.started.elapsed().as_secs_f64()
    }

    pub async fn stop(self, stage: &mut Stage, figure: f64) -> Result<Sample> {
        let redis_cpu = Self::cpu(stage).await? - self.cpu;
        type Slow = (u64, u64, u64, Vec<Vec<u8>>, redis::Value, redis::Value);
        let slow: Vec<Slow> =
            redis::cmd("SLOWLOG").arg("GET").arg(100_000).query_async(&mut stage.redis).await?;
        let longest_micros = slow.iter().map(|(_, _, micros, ..)| *micros).max().unwrap_or(0);
        Ok(Sample {
            figure,
            redis_cpu,
            longest_command: longest_micros as f64 / 1e3,
            ..Sample::default()
        })
    }
}
