"""Where a shipment is."""

from pawl import ToolContext, ToolError, tool

from ._data import records


@tool("read_only")
def track_shipment(ctx: ToolContext, shipment_id: str) -> object:
    """A shipment's status, place, weight, and the distance and time left."""
    for id, shipment in records(ctx, "shipments").items():
        if id.upper() == shipment_id.strip().upper():
            return shipment
    raise ToolError(f"There is no shipment {shipment_id}. Ask the user to check the id.")
