output "url" {
  description = "Where the function answers."
  value       = google_cloudfunctions2_function.function.service_config[0].uri
}

output "target" {
  description = "What this state was applied for. `groundwell deploy` refuses to change it."
  value       = "${var.environment["GROUNDWELL_SUPABASE_URL"]} in ${var.project}/${var.region}"
}
