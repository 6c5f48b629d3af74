"""Agent loops on real clients. Each argument names one. The stand-in model asks for the same four calls in each."""

import asyncio
import json
import sys

MODEL = "test-model"


def read_file(path: str) -> str:
    """Reads a file."""
    if path != "a.txt":
        raise FileNotFoundError(2, "No such file or directory", path)
    return "text"


def edit_file(path: str) -> str:
    """Edits a file."""
    return None.hunks


def wait(seconds: int) -> str:
    """Waits."""
    raise TimeoutError("no answer in 30 s")


TOOLS = {tool.__name__: tool for tool in (read_file, edit_file, wait)}


def answer(name, arguments):
    """The text for the model, and whether it is an error."""
    try:
        return TOOLS[name](**arguments), False
    except Exception as error:
        return f"Error: {type(error).__name__}: {error}", True


def openai_chat():
    from openai import OpenAI

    messages = [{"role": "user", "content": "Use chat"}]
    tools = [{"type": "function", "function": {"name": name}} for name in TOOLS]
    while True:
        message = OpenAI().chat.completions.create(model=MODEL, messages=messages, tools=tools).choices[0].message
        if not message.tool_calls:
            return
        messages.append(message)
        for call in message.tool_calls:
            text, _ = answer(call.function.name, json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": text})


async def openai_responses():
    from openai import AsyncOpenAI

    items = [{"role": "user", "content": "Use responses"}]
    tools = [{"type": "function", "name": name} for name in TOOLS]
    async with AsyncOpenAI() as client:
        while True:
            stream = await client.responses.create(model=MODEL, input=items, tools=tools, store=False, stream=True)
            output = [event async for event in stream][-1].response.output
            calls = [item for item in output if item.type == "function_call"]
            if not calls:
                return
            items += output
            for call in calls:
                text, _ = answer(call.name, json.loads(call.arguments))
                items.append({"type": "function_call_output", "call_id": call.call_id, "output": text})


def anthropic():
    from anthropic import Anthropic

    client, messages = Anthropic(), [{"role": "user", "content": "Use messages"}]
    tools = [{"name": name, "input_schema": {"type": "object"}} for name in TOOLS]
    while True:
        with client.messages.stream(model=MODEL, max_tokens=100, messages=messages, tools=tools) as stream:
            content = stream.get_final_message().content
        answers = [(block.id, *answer(block.name, block.input)) for block in content if block.type == "tool_use"]
        if not answers:
            return
        results = [{"type": "tool_result", "tool_use_id": id, "content": text, "is_error": failed} for id, text, failed in answers]
        messages += [{"role": "assistant", "content": content}, {"role": "user", "content": results}]


def google_genai():
    from google import genai

    # The client runs the functions itself.
    client = genai.Client()
    client.models.generate_content(model=MODEL, contents="Use Gemini", config={"tools": list(TOOLS.values())})


def run_openai_agent(decorate):
    from agents import Agent, Runner, function_tool, set_tracing_disabled

    set_tracing_disabled(True)
    tools = [function_tool(decorate(tool)) for tool in TOOLS.values()]
    return Runner.run(Agent(name="agent", model=MODEL, tools=tools), "Use Agents")


def run_langchain_agent(decorate):
    from langchain.agents import create_agent
    from langchain.agents.middleware import ToolRetryMiddleware
    from langchain_core.tools import tool
    from langchain_openai import ChatOpenAI

    tools = [tool(decorate(one)) for one in TOOLS.values()]
    agent = create_agent(ChatOpenAI(model=MODEL), tools, middleware=[ToolRetryMiddleware(max_retries=0)])
    agent.invoke({"messages": "Use LangChain"}, {"configurable": {"thread_id": "s1"}})


def openai_agents():
    return run_openai_agent(lambda tool: tool)


def langchain():
    run_langchain_agent(lambda tool: tool)


async def decorated_openai_agents():
    import toolnines

    with toolnines.session(sessionId="s1", model=MODEL):
        await run_openai_agent(toolnines.reported)


def decorated_langchain():
    import toolnines

    with toolnines.session(sessionId="s1", model=MODEL):
        run_langchain_agent(toolnines.reported)


async def spans():
    from tool_spans import tool_span

    calls = [("read_file", {"path": "a.txt"}), ("read_file", {"path": "b.txt"}), ("edit_file", {"path": "a.txt"}), ("wait", {"seconds": 30})]
    for name, arguments in calls:
        try:
            with tool_span(name, arguments, session_id="s1", model=MODEL):
                TOOLS[name](**arguments)
        except Exception:
            pass

    async def sleep():
        with tool_span("sleep", {}, session_id="s1", model=MODEL):
            await asyncio.sleep(60)

    task = asyncio.create_task(sleep())
    await asyncio.sleep(0)
    task.cancel()
    await asyncio.wait([task])


for loop in sys.argv[1:]:
    result = globals()[loop]()
    if asyncio.iscoroutine(result):
        asyncio.run(result)
