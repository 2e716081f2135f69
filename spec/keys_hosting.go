package spec

var timeoutTable = table("[[state_timeout]]",
	required("state", NameShape, "Entering this state starts the timer, and leaving it cancels the timer."),
	required("after_seconds", CountShape, "How long the timer runs."),
	required("on_timeout", NameShape, "The action that is then sent."),
	optional("args", TextMapShape, "For each of its parameters, a value: a constant, a field or a sum."),
	optional("params", AnyMapShape, "For each of its parameters, a TOML value."),
	optional("reset_on", NamesShape, "Actions that restart the timer."),
	optional("fire_now_on", NamesShape, "Actions that make the timer fire at once."),
	optional("drop_ok", FlagShape, "A refusal of the action is intended."),
	saysKey,
	ignored("max_occurrences", "remove it: a timer fires once each time it is started"),
)

var fieldInvariantTable = table("[[field_invariant]]",
	nameKey,
	optional("assert", TextShape, "The condition that a write must leave true."),
	optional("when", MixedShape, "The writes that are checked.").of(predicateTable),
	optional("require", MixedShape, "What those writes must satisfy.").of(predicateTable),
	optional("message", TextShape, "What a caller is told when the check fails."),
)

var predicateTable = table("a predicate",
	optional("field", NameShape, "The field that is tested."),
	optional("equals", AnyShape, "The value that passes."),
	optional("absent", FlagShape, "The field is missing or null."),
	optional("empty", FlagShape, "The field is missing, null, '' or []."),
	optional("all_of", MixedShape, "Predicates that must all hold."),
	optional("any_of", MixedShape, "Predicates of which one must hold."),
	optional("not", MixedShape, "A predicate that must not hold."),
).recursive()

var integrationTable = table("[[integration]]",
	nameKey,
	optional("trigger", TextShape, "The name in the `trigger` effects that start it; for a webhook, an action."),
	optional("type", TextShape, "What is called; webhook by default."),
	optional("module", TextShape, "The WebAssembly module to run."),
	optional("on_success", NamesShape, "The action that takes the result."),
	optional("on_failure", TextShape, "The action that is sent if the call fails."),
	optional("drop_ok", FlagShape, "A refusal of its callback is intended."),
	cancelOnExitKey,
	optional("llm", FlagShape, "Marks the call as one to a language model, for tracing."),
	optional("config", AnyMapShape, "Free-form settings, as is any other key."),
).open()

var webhookTable = table("[[webhook]]",
	nameKey,
	required("path", NameShape, "The path that is served."),
	required("action", NameShape, "The action that a call sends."),
	optional("method", NameShape, "The HTTP method: by default any with entity_id, and POST without."),
	optional("entity_id", NameShape, "Where a call holds the record's id: query.K, header.K, body or body.a.b."),
	optional("entity_param", NameShape, "The query key that holds the record's id."),
	optional("entity_lookup", NameShape, "Unused: entity_param is always a query key.").
		oneOf("query_param", "body_field", "header", "path_param"),
	optional("extract", TextMapShape, "For each parameter, where a call holds it."),
	optional("signature", NameShape, "The signing scheme.").
		oneOf("kernel", "hmac", "token", "github", "stripe", "standard_webhooks"),
	optional("hmac_secret", TextShape, "The secret that calls are signed with."),
	optional("hmac_header", TextShape, "The header that holds the signature."),
)

var contextTable = table("[[context_entity]]",
	nameKey,
	required("entity_type", NameShape, "The type of the related record."),
	required("id_field", NameShape, "The field that holds its id."),
)

var keyTable = table("[[key]]",
	nameKey,
	required("properties", NamesShape, "The fields that are unique together."),
	optional("entity_id", FlagShape, "The record's id is derived from them."),
)

var vectorTable = table("[[vector]]",
	nameKey,
	required("property", NameShape, "The variable that holds the vector."),
	required("model_property", NameShape, "The variable that names the model which made it."),
	required("dims", CountShape, "The length of a vector."),
	required("metric", NameShape, "How distance is measured.").oneOf("cosine", "dot", "l2"),
)

var groupTable = table("[[group]]",
	nameKey,
	required("states", NamesShape, "The states and groups inside the box."),
	saysKey,
)

var carryTable = table("[[carry]]",
	required("from", NameShape, "The stored status, which may no longer be a state."),
	optional("to", NameShape, "The status that the records get; unchanged by default."),
	optional("guard", TextShape, "Which of the records are moved."),
	optional("set", AnyMapShape, `For each variable, a constant, or { expr = "a + b" } over the stored fields.`),
	optional("then", NameShape, "An action that is sent next."),
	optional("as", NameShape, "The variable that holds the user to send it for."),
)

var admissionTable = table("[admission]",
	optional("max_concurrent_creates", CountShape, "How many records may be in creation at once."),
	optional("max_concurrent_actions", CountMapShape, "For each action, how many may run at once."),
	optional("queue_depth", CountShape, "How many requests may wait."),
	optional("queue_timeout_seconds", CountShape, "How long a request may wait."),
)

// CrossInvariantsSchema describes cross-invariants.toml. It must not be changed.
var CrossInvariantsSchema = table(crossInvariantsFile,
	optional("version", CountShape, "The version of the format, which is 1."),
	optional("default_delete_policy", NameShape, "What deleting a record that others point at does.").oneOf("restrict"),
	optional("relation_override", TablesShape, "The policy of single relations.").of(table("[[relation_override]]",
		required("from_entity", NameShape, "The type that points."),
		required("navigation_property", NameShape, "The relation."),
		required("delete_policy", NameShape, "Its policy.").oneOf("restrict"),
	)),
	optional("invariant", TablesShape, "Checks of related records that a host makes on writes.").of(table("[[invariant]]",
		nameKey,
		required("on", NameShape, "The writes that are checked: Type.Action or Type.*."),
		required("assert", TextShape, `The check, as in related(Box, box_id).Color in ["red"].`),
		optional("kind", NameShape, "A hard check refuses the write; an eventual one is made again.").oneOf("hard", "eventual"),
		optional("window_ms", CountShape, "How long an eventual check may stay false."),
	)),
)
