//! What an operator uses: inspection, controls, probes and alerts.

mod alerts;
mod deploy;
mod inspecting;
mod production;
