"""The steps and tool sets that a scenario with a `[coffee]` table can name."""

from ...tools.base import Step, Toolset
from . import observation, office, roles, steps, trading

STEPS: dict[str, Step] = {
    "coffee_deliveries": steps.deliveries,
    "coffee_last_deliveries": steps.last_deliveries,
    "coffee_spoilage": steps.spoilage,
}

TOOLSETS: dict[str, Toolset] = {
    "coffee": Toolset(
        tools=(
            trading.PostListing,
            trading.ViewListings,
            trading.MakeOffer,
            trading.WithdrawOffer,
            trading.AcceptOffer,
            trading.ViewOffers,
            trading.ViewDeals,
            office.SendMessage,
            office.ViewMessages,
            office.ReadMessage,
            trading.ViewPayables,
            trading.ViewReceivables,
            trading.PayInvoice,
            trading.ReturnShipment,
            office.ViewTrialBalance,
            office.ViewMarketAggregate,
            office.WaitForNextDay,
            roles.ProduceItem,
            roles.Roast,
            roles.SetRetailPrice,
            roles.ViewConsumerSales,
        ),
        news=observation.observe,
        finish=observation.interrupt,
        unknown_tool_minutes=office.HalfHour.takes,
    )
}
