/** @module responses-client/otel */

export { type OpenTelemetryOptions, openTelemetry } from './open-telemetry.ts';
