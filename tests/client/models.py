"""Each framework's own test model, making the given calls at once and then saying "Done."."""


def langchain_model(calls, name="refund"):
    from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
    from langchain_core.messages import AIMessage

    class Model(GenericFakeChatModel):
        def bind_tools(self, tools, **options):
            return self

    asked = [{"name": name, "args": call, "id": f"call_{n}"} for n, call in enumerate(calls)]
    return Model(messages=iter([AIMessage("", tool_calls=asked), "Done.", "Done."]))


def openai_model(calls, name="refund"):
    from agents.testing import ScriptedModel, assistant_message, function_call

    asked = [function_call(name, call, call_id=f"call_{n}") for n, call in enumerate(calls)]
    return ScriptedModel([asked, [assistant_message("Done.")], [assistant_message("Done.")]])


def pydantic_model(calls, name="refund"):
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    def respond(messages, info):
        asked = [ToolCallPart(name, call, f"call_{n}") for n, call in enumerate(calls)]
        return ModelResponse(asked if len(messages) == 1 else [TextPart("Done.")])

    return FunctionModel(respond)
