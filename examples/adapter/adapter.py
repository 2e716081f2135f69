"""The app of specs/, written again in Python, with the adapter that `temper vectors run` talks to.

It reads no spec and shares no code with temper. It speaks protocol 2, which docs/vectors.md describes.
"""

import copy
import json
import sys
from dataclasses import asdict, dataclass, field
from typing import Any

Values = dict[str, object]


@dataclass
class Record:
    entity: str
    id: str
    status: str
    fields: Values

    def get_count(self, name: str) -> int:
        value = self.fields[name]
        assert isinstance(value, int)
        return value


class Refused(Exception):
    """A step is refused."""


class Aborted(Exception):
    """The whole transaction is refused."""


def require(condition: object) -> None:
    if not condition:
        raise Refused


# For each action: the statuses that it starts from, the one that it leads to, and the parameters that it stores.
TRANSITIONS: dict[str, tuple[str, str | None, str]] = {
    "Bike.Hold": ("Available", "Held", ""),
    "Bike.Release": ("Held", "Available", ""),
    "Bike.Unlock": ("Held", "InUse", ""),
    "Bike.Lock": ("InUse", "Available", ""),
    "Bike.ReportFault": ("Available Held InUse", "Broken", "fault"),
    "Bike.Restore": ("Broken", "Available", ""),
    "Bike.Retire": ("Available Broken", "Retired", ""),
    "Invoice.Issue": ("Draft", "Due", "rider_id minutes parent_type parent_id trip_id"),
    "Invoice.Pay": ("Due", "Paid", ""),
    "Invoice.Decline": ("Due", None, ""),
    "Invoice.GiveUp": ("Due", "Overdue", ""),
    "Invoice.Settle": ("Overdue", "Paid", ""),
    "Repair.Open": ("Draft", "Queued", "bike_id fault"),
    "Repair.OrderParts": ("Queued", "AwaitingParts", ""),
    "Repair.ReceiveParts": ("AwaitingParts", "Queued", ""),
    "Repair.Finish": ("Queued", "Done", ""),
    "Rider.AddCard": ("Applicant Active Suspended", None, "card_token"),
    "Rider.Activate": ("Applicant", "Active", "email"),
    "Rider.AddDebt": ("Active Suspended", "Suspended", ""),
    "Rider.ClearDebt": ("Suspended", None, ""),
    "Rider.Reinstate": ("Suspended", "Active", ""),
    "Rider.Close": ("Applicant Active", "Closed", ""),
    "Trip.Plan": ("Draft", "Planned", "rider_id bike_id"),
    "Trip.Abandon": ("Draft Planned", "Cancelled", ""),
    "Trip.Reserve": ("Planned", "Reserved", ""),
    "Trip.Cancel": ("Reserved", "Cancelled", ""),
    "Trip.Start": ("Reserved", "Riding", ""),
    "Trip.End": ("Riding", "Ended", "minutes"),
}


# The actions that a client may not send, with their senders.
SENDERS: dict[str, list[str]] = {
    "Bike.Hold": ["Trip"],
    "Bike.Release": ["Trip"],
    "Bike.Unlock": ["Trip"],
    "Bike.Lock": ["Trip"],
    "Bike.Restore": ["Repair"],
    "Invoice.Issue": ["Trip"],
    "Rider.AddDebt": ["Invoice"],
    "Rider.ClearDebt": ["Invoice"],
}

INITIAL_STATES: dict[str, tuple[str, Values]] = {
    "Bike": ("Available", {}),
    "Invoice": ("Draft", {"declines": 0}),
    "Repair": ("Draft", {}),
    "Rider": ("Applicant", {"email": "", "has_card": False, "debts": 0}),
    "Trip": ("Draft", {}),
}


@dataclass
class Transaction:
    records: list[Record]
    pending: list[Values]
    reactions: list[dict[str, str]] = field(default_factory=list)
    generated_count: int = 0

    def find_record(self, entity: str, record_id: object) -> Record | None:
        return next((r for r in self.records if (r.entity, r.id) == (entity, record_id)), None)

    def get_related_status(self, source: Record, entity: str) -> str | None:
        related = self.find_record(entity, source.fields.get(entity.lower() + "_id"))
        return related.status if related else None

    def has_record(self, entity: str, key: str, value: object, *statuses: str) -> bool:
        return any(r.entity == entity and r.fields.get(key) == value and r.status in statuses for r in self.records)

    def create_record(self, entity: str, record_id: str = "") -> Record:
        if not record_id:
            self.generated_count += 1
            record_id = f"new-{self.generated_count}"
        require(self.find_record(entity, record_id) is None)
        status, fields = INITIAL_STATES[entity]
        self.records.append(Record(entity, record_id, status, dict(fields)))
        return self.records[-1]

    def run_request(self, request: dict[str, Any], work: dict[str, Any] | None) -> None:
        entity, params = request["entity"], request["params"]
        if request.get("create"):
            self.create_record(entity, request["id"]).fields.update(params)
            return
        action, sender = (work["action"], "timer") if work else (request["action"], request.get("sender", "client"))
        allowed = SENDERS.get(f"{entity}.{action}")
        require(allowed is None or sender in allowed or sender.split(".")[0] in allowed)
        record = self.find_record(entity, request["id"])
        if record is None:
            raise Refused
        self.send_action(record, action, params)

    def send_reaction(self, entity: str, target_id: object, action: str, params: Values, drop_ok: bool = False) -> None:
        if not isinstance(target_id, str) or not target_id:
            return
        reaction = {"entity": entity, "id": target_id, "action": action, "outcome": "accepted"}
        self.reactions.append(reaction)
        try:
            target = self.find_record(entity, target_id)
            if target is None:
                raise Refused
            self.send_action(target, action, {k: v for k, v in params.items() if v is not None})
        except Refused:
            if not drop_ok:
                raise Aborted from None
            reaction["outcome"] = "refused"

    def send_action(self, record: Record, action: str, params: Values) -> None:
        name = f"{record.entity}.{action}"
        require(name in TRANSITIONS)
        sources, target, stored = TRANSITIONS[name]
        require(record.status in sources.split())
        self.apply_guard_and_effects(record, name, params)
        record.fields.update({k: v for k, v in params.items() if k in stored.split()})
        if target and target != record.status:
            record.status = target
            self.update_timeout(record)
        self.send_reactions(record, name, params)

    def update_timeout(self, r: Record) -> None:
        self.pending = [work for work in self.pending if (work["entity"], work["id"]) != (r.entity, r.id)]
        if (r.entity, r.status) == ("Trip", "Reserved"):
            self.pending.append({"kind": "timeout", "entity": r.entity, "id": r.id, "action": "Cancel", "seconds": 900})

    def apply_guard_and_effects(self, r: Record, name: str, params: Values) -> None:
        match name:
            case "Invoice.Decline":
                require(r.get_count("declines") < 3)
                r.fields["declines"] = r.get_count("declines") + 1
            case "Invoice.GiveUp":
                require(r.get_count("declines") >= 3)
            case "Repair.Open":
                bike = self.find_record("Bike", params.get("bike_id"))
                require(bike and bike.status == "Broken")
            case "Rider.AddCard":
                r.fields["has_card"] = True
            case "Rider.Activate":
                email = params.get("email")
                require(isinstance(email, str) and email.strip() and r.fields["has_card"])
                if email != r.fields["email"] and any(other.entity == "Rider" and other.fields["email"] == email for other in self.records):
                    raise Aborted  # the key by_email is taken
            case "Rider.AddDebt":
                r.fields["debts"] = r.get_count("debts") + 1
            case "Rider.ClearDebt":
                r.fields["debts"] = max(r.get_count("debts") - 1, 0)
            case "Rider.Reinstate":
                require(r.get_count("debts") == 0)
            case "Rider.Close":
                require(not self.has_record("Trip", "rider_id", r.id, "Reserved", "Riding"))
                require(not self.has_record("Invoice", "rider_id", r.id, "Due"))
            case "Trip.Reserve":
                require(self.get_related_status(r, "Rider") == "Active" and self.get_related_status(r, "Bike") == "Available")
                require(not self.has_record("Trip", "bike_id", r.fields["bike_id"], "Reserved", "Riding"))
            case "Trip.Start":
                require(self.get_related_status(r, "Bike") == "Held")
            case "Trip.End":
                params["minutes"] = minutes = parse_number(params.get("minutes"))
                require(minutes > 0)

    def send_reactions(self, r: Record, name: str, params: Values) -> None:
        def notify_related(entity: str, action: str, *only_in: str, drop_ok: bool = False) -> None:
            if not only_in or self.get_related_status(r, entity) in only_in:
                self.send_reaction(entity, r.fields.get(entity.lower() + "_id"), action, {}, drop_ok)

        match name:
            case "Bike.ReportFault":
                self.send_reaction("Repair", self.create_record("Repair").id, "Open", {"bike_id": r.id, "fault": r.fields.get("fault")})
            case "Invoice.GiveUp":
                notify_related("Rider", "AddDebt")
            case "Invoice.Settle":
                notify_related("Rider", "ClearDebt")
            case "Repair.Finish":
                notify_related("Bike", "Restore", drop_ok=True)
            case "Trip.Reserve":
                notify_related("Bike", "Hold")
            case "Trip.Cancel":
                notify_related("Bike", "Release", "Held")
            case "Trip.Start":
                notify_related("Bike", "Unlock")
            case "Trip.End":
                r.fields["invoice_id"] = invoice = self.create_record("Invoice").id
                parent: Values = {"parent_type": "Trip", "parent_id": r.id, "trip_id": r.id}
                self.send_reaction("Invoice", invoice, "Issue", parent | {"minutes": params["minutes"], "rider_id": r.fields.get("rider_id")})
                notify_related("Bike", "Lock", "InUse")


def parse_number(value: object) -> int:
    if isinstance(value, str) and value.isascii() and value.isdigit():
        return int(value)
    if isinstance(value, bool) or not isinstance(value, int):
        raise Refused
    return value


def answer_question(question: dict[str, Any]) -> Values:
    request, pending = question["request"], question.get("pending", [])
    work = pending.pop(request["work"]) if "work" in request else None  # even a refused transaction uses it up
    before = Transaction([Record(**r) for r in question["records"]], pending)
    after = copy.deepcopy(before)
    try:
        after.run_request(request, work)
    except (Refused, Aborted):
        after = before
    return {
        "name": question["name"],
        "accepted": after is not before,
        "reactions": after.reactions,
        "records": [asdict(r) for r in after.records],
        "pending": after.pending,
    }


def main() -> None:
    sys.stdin.readline()
    print(json.dumps({"protocol": 2}), flush=True)
    for line in sys.stdin:
        print(json.dumps(answer_question(json.loads(line))), flush=True)


if __name__ == "__main__":
    main()
