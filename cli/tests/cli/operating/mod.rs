//! What an operator uses: inspection, controls, probes and alerts.

mod alerts;
mod inspecting;
mod production;
