import pytest

from tests.classroom.school import attempt, made, new_class

CLASS_LIST = "Prénom;Nom;Langue maternelle\r\nÉlève;Un;allemand\r\nÉlève;Deux;vi\r\n;;\r\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_class_list_as_excel_saves_it(admin, encoding):
    made(admin.post("/v1/classes", json={"id": "7b", "name": "7b", "language": "fr"}))
    for _ in range(2):
        made(admin.post("/v1/classes/7b/learners", files={"file": ("class.csv", CLASS_LIST.encode(encoding))}))
    listed = made(admin.get("/v1/classes/7b/learners"))
    assert [(learner["name"], learner["l1"]) for learner in listed] == [("Élève Deux", "vi"), ("Élève Un", "de")]


@pytest.mark.parametrize(
    "text", ["name,l1\nOne,de\nTwo,Klingonish", "One\n\nOne", "One\nTwo\nThree;de", "id,name\n1,One\n```"]
)
def test_a_bad_class_list_names_its_line_and_enrols_nobody(admin, text):
    made(admin.post("/v1/classes", json={"id": "7b", "name": "7b", "language": "fr"}))
    reply = admin.post("/v1/classes/7b/learners", data={"text": text})
    assert reply.status_code == 422
    assert "line 3" in reply.json()["detail"]
    assert made(admin.get("/v1/classes/7b/learners")) == []


def test_a_prompt_with_a_comma_is_one_prompt_in_a_text_and_in_a_table(admin):
    prompts = ["Salut, tout le monde.", "Merci ; à demain."]
    assert [prompt["text"] for prompt in new_class(admin, prompts="\n".join(prompts))["prompts"]] == prompts
    table = "text,note\n" + "".join(f'"{prompt}",x\n' for prompt in prompts)
    assert [prompt["text"] for prompt in new_class(admin, "8a", "Learner B", table)["prompts"]] == prompts


def test_a_teachers_pronunciation_holds_in_their_class_alone(admin):
    new_class(admin)
    new_class(admin, "8a", "id\nb2")
    preview = {"language": "fr", "text": "Zalhu tout le monde", "class": "7b"}
    assert made(admin.post("/v1/prompts/preview", json=preview))["words"][0]["guessed"]
    made(admin.put("/v1/lexicon", json={"language": "fr", "word": "zalhu", "phones": "s a l y", "classes": ["7b"]}))
    word = made(admin.post("/v1/prompts/preview", json=preview))["words"][0]
    assert (word["phones"], word["guessed"], word["corrected"]) == ("s a l y", False, True)
    for learner, school_class, first in (("a17", "7b", "s"), ("b2", "8a", "z")):
        result = attempt(admin, learner, school_class, phones=None, text=preview["text"])
        assert result["phones"][0]["expected"] == first


def test_prompts_are_chosen_from_an_uploaded_page(admin):
    page = "<html><script>var x = 1.</script><p>Il a 3 chats. Il a 3 chats.</p><p>Le train arrive bientôt.</p>"
    reply = admin.post("/v1/prompts/selection", data={"language": "fr"}, files={"files": ("a.html", page.encode())})
    assert [prompt["text"] for prompt in made(reply)["prompts"]] == ["Le train arrive bientôt.", "Il a trois chats."]
