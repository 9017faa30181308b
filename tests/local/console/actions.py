"""What a person does on any page of the console."""


def submit(page, label, text):
    page.get_by_label(label).fill(text)
    page.get_by_label(label).press("Enter")


def click(page, name):
    page.get_by_role("button", name=name).first.click()


def view_as(page, user, claims=""):
    click(page, "View as a user")
    page.get_by_label("User id").fill(user)
    submit(page, "Claims", claims)
